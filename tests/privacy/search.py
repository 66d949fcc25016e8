"""Looks for words in every table of the database and every file of the installation."""

from django.conf import settings
from django.db import connection


def places_with(word):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            cells = (cell for row in cursor.fetchall() for cell in row)
            texts = (str(bytes(c) if isinstance(c, memoryview) else c) for c in cells)
            if any(word.lower() in text.lower() for text in texts):
                found.add(table)
    # On SQLite these include the database's own file, with its free pages and its log.
    for path in settings.HOME.rglob("*"):
        if path.is_file() and word.lower().encode() in _read(path).lower():
            found.add(path.name)
    return found


def _read(path):
    # Closing a file drops this process's locks on it, and SQLite's shared memory lives by them.
    return b"" if path.name.endswith("-shm") else path.read_bytes()
