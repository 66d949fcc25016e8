"""One module for each dashboard. Each turns a `Scene` into blocks."""
