"""Training itself, with no Django. All but `plan` and `local` need the `models` extra."""
