"""All the SQL that differs between Postgres and SQLite."""

import json
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar, cast

from django.db import connection, models
from django.db.models.expressions import RawSQL

from detection_logs.models import Call, Turn

MANY_ROWS = 50_000
COUNTS_A_STATEMENT = 100
WORDS_OF = "to_tsvector('simple', left({}, 100000))"
"""Postgres uses the index and the statistics only for a query with this very expression."""
SETTINGS = {
    # With 4 MB, a search remembers only the pages that match, and parses every turn on them again.
    "work_mem": "64MB",
    # The default is for spinning disks, and has a million calls read to find the last hour's.
    "random_page_cost": "1.1",
    # Compiling takes longer than any of our queries runs.
    "jit": "off",
}

Row = TypeVar("Row", bound=models.Model)


def on_postgres() -> bool:
    return connection.vendor == "postgresql"


def tune(connection: Any, **_: object) -> None:
    """Apply those of `SETTINGS` that the server's owner has left at their defaults."""
    if connection.vendor == "postgresql":
        connection.connection.execute(
            "SELECT set_config(name, ours, false) FROM pg_settings "
            "JOIN unnest(%s::text[], %s::text[]) wanted (name, ours) USING (name) "
            "WHERE source = 'default'",
            [list(SETTINGS), list(SETTINGS.values())],
        )


def lock_calls(keys: Iterable[str]) -> set[str]:
    """Lock these calls, adding stubs for those unseen, and return the keys that are new.

    Key order keeps two writers from deadlocking. `DO UPDATE ... WHERE false` locks a row without
    writing it. On SQLite the transaction already holds the only lock there is.
    """
    ordered = sorted(keys)
    if on_postgres():
        rows, values = "SELECT unnest(%s::text[])", [ordered]
    else:
        rows, values = "SELECT value FROM json_each(%s) WHERE true", [json.dumps(ordered)]  # type: ignore[list-item]
    with connection.cursor() as cursor:
        cursor.execute(
            f'INSERT INTO {Call._meta.db_table} ("key") {rows} '
            'ON CONFLICT ("key") DO UPDATE SET day = NULL WHERE false RETURNING "key"',
            values,
        )
        return {key for (key,) in cursor.fetchall()}


def lock(name: str, ids: Iterable[int], *, shared: bool = False) -> None:
    """Hold a named lock for each id until the transaction ends."""
    if on_postgres():
        function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT {function}(%s, id) FROM unnest(%s::int[]) id",
                [zlib.crc32(name.encode()) >> 1, sorted(set(ids))],
            )


def select(model: type[Row], **allowed: Collection[str | int]) -> list[Row]:
    """Like `filter(column__in=...)`, unordered. Building querysets was most of a live write."""
    if not all(allowed.values()):
        return []
    test = "= ANY(%s)" if on_postgres() else "IN (SELECT value FROM json_each(%s))"
    values: list[Any] = [list(each) for each in allowed.values()]
    values = values if on_postgres() else list(map(json.dumps, values))
    where = " AND ".join(f'"{column}" {test}' for column in allowed) or "true"
    columns, converters = _reading(model)
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {_quoted(columns)} FROM {model._meta.db_table} WHERE {where}", values
        )
        rows = list(map(list, cursor.fetchall()))
    for at, column, convert in converters:
        for row in rows:
            row[at] = convert(row[at], column, connection)
    return [model.from_db(connection.alias, columns, row) for row in rows]


@cache
def _reading(model: Any) -> tuple[list[str], list[tuple[int, Any, Callable[..., Any]]]]:
    """The model's columns, and the converters that Django would apply to them."""
    fields = model._meta.fields
    converters = [
        (at, column, convert)
        for at, column in enumerate(field.cached_col for field in fields)
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]
    return [field.attname for field in fields], converters


def reserve_ids(model: type[models.Model], count: int) -> Sequence[int]:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if on_postgres():
            cursor.execute(
                "SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass)) "
                "FROM generate_series(1, %s)",
                [table, count],
            )
            return [pk for (pk,) in cursor.fetchall()]
        cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        last = cursor.fetchone()[0] or 0
        return range(last + 1, last + 1 + count)


def insert(rows: Sequence[models.Model]) -> None:
    """Add rows of one model, several times faster than `bulk_create`. It sets no ids."""
    if rows:
        model = type(rows[0])
        fields = [f for f in model._meta.fields if rows[0].pk or not f.primary_key]
        columns = [field.attname for field in fields]
        copy(model, columns, map(attrgetter(*columns), rows))


def copy(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """`columns` are named as the model's attributes are."""
    into = f"{model._meta.db_table} ({_quoted(columns)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if on_postgres():
            with cursor.copy(f"COPY {into} FROM STDIN") as stream:
                for row in _adapted(model, columns, rows):
                    stream.write_row(row)
        else:
            marks = ", ".join(["%s"] * len(columns))
            cursor.executemany(
                f"INSERT INTO {into} VALUES ({marks})", cast(Any, _adapted(model, columns, rows))
            )


def analyze_after_adding(model: type[models.Model], rows: int) -> None:
    """Postgres would plan the next query as if a great many new rows were not there."""
    if on_postgres() and rows >= MANY_ROWS:
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {model._meta.db_table}")


def empty_log() -> None:
    """SQLite's write-ahead log holds old pages, erased text included, until it is cut back."""
    if not on_postgres() and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def update(rows: Sequence[models.Model], columns: Sequence[str]) -> None:
    if not rows:
        return
    model, names = type(rows[0]), [*columns, "id"]
    table, values = model._meta.db_table, map(attrgetter(*names), rows)
    with connection.cursor() as cursor:
        if on_postgres():  # One statement, which it plans once.
            assignments = ", ".join(f'"{column}" = sent."{column}"' for column in columns)
            cursor.execute(
                f"UPDATE {table} SET {assignments} FROM json_populate_recordset(NULL::{table}, %s) "
                f"sent WHERE {table}.id = sent.id AND {table}.id = ANY(%s)",
                [
                    json.dumps([dict(zip(names, row, strict=True)) for row in values], default=str),
                    [row.pk for row in rows],
                ],
            )
        else:
            assignments = ", ".join(f'"{column}" = %s' for column in columns)
            cursor.executemany(
                f"UPDATE {table} SET {assignments} WHERE id = %s",
                list(_adapted(model, names, values)),
            )


def add_counts(model: Any, changes: Mapping[Any, int]) -> None:
    """Add to the `count` of each row named by `model.KEY`, in key order to avoid deadlock."""
    table, columns = model._meta.db_table, [*model.KEY, "count"]
    rows = [(*key, change) for key, change in sorted(changes.items()) if change]
    for start in range(0, len(rows), COUNTS_A_STATEMENT):
        some = list(_adapted(model, columns, rows[start : start + COUNTS_A_STATEMENT]))
        marks = ", ".join([f"({', '.join(['%s'] * len(columns))})"] * len(some))
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {table} ({_quoted(columns)}) VALUES {marks} "
                f"ON CONFLICT ({_quoted(model.KEY)}) "
                f"DO UPDATE SET count = {table}.count + excluded.count",
                list(chain.from_iterable(some)),
            )


def says(words: str) -> models.Q:
    """Narrows the turns to those with all these words, where there is an index for that.

    Postgres uses the index of words only if the query also asks for turns that have a day.
    """
    if on_postgres():
        match = WORDS_OF.format(f"{Turn._meta.db_table}.text") + " @@ plainto_tsquery('simple', %s)"
        return models.Q(RawSQL(match, [words], models.BooleanField()))
    return models.Q()


def calls_with_metadata(key: str, values: Sequence[object]) -> models.QuerySet[Call]:
    """Calls whose metadata has one of these plain values under the key."""
    if on_postgres():
        either = [models.Q(metadata__contains={key: value}) for value in values]
        return Call.objects.filter(models.Q(*either, _connector=models.Q.OR))
    match = (
        "EXISTS (SELECT 1 FROM json_each(metadata) entry WHERE entry.key = %s "
        "AND entry.value IN (SELECT value FROM json_each(%s)))"
    )
    return Call.objects.filter(RawSQL(match, [key, json.dumps(values)], models.BooleanField()))


def add_search_indexes(apps: Any, schema_editor: Any) -> None:
    """The migration step behind the two searches above. A `tsvector` holds at most 1 MB."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute(
            "CREATE INDEX call_metadata ON detection_logs_call USING gin (metadata jsonb_path_ops)"
        )
        schema_editor.execute(
            "CREATE INDEX turn_words ON detection_logs_turn "
            f"USING gin ({WORDS_OF.format('text')}) WHERE day IS NOT NULL"
        )


def add_word_statistics(apps: Any, schema_editor: Any) -> None:
    """A migration step. Postgres ignores a partial index's statistics, so without these it takes
    every word for a rare one, and a search for a common word reads all the turns that have it.
    """
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute(
            "CREATE STATISTICS IF NOT EXISTS turn_word_counts "
            f"ON ({WORDS_OF.format('text')}) FROM detection_logs_turn"
        )
        if apps.get_model("detection_logs", "Turn").objects.exists():
            schema_editor.execute("ANALYZE detection_logs_turn")


def _quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def _adapted(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> Iterable[Sequence[Any]]:
    adapters: dict[type, Callable[[Any], Any]] = {models.JSONField: json.dumps}
    if not on_postgres():
        adapters[models.DateField] = connection.ops.adapt_datefield_value
        adapters[models.DateTimeField] = connection.ops.adapt_datetimefield_value
    kinds = [type(model._meta.get_field(column)) for column in columns]
    needed = [(at, adapters[kind]) for at, kind in enumerate(kinds) if kind in adapters]
    for row in rows:
        values = list(row)
        for at, adapt in needed:
            if values[at] is not None:
                values[at] = adapt(values[at])
        yield values
