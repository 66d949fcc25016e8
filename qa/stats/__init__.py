"""The mathematics of sampling and of rates: arrays in, numbers out, and no Django."""
