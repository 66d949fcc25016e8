"""A database backend: Postgres, as it must be used behind a pooler."""
