"""Training itself, with no Django. Only `plan` can be imported without the `models` extra."""
