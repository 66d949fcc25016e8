"""The table of turns as a CSV or Parquet file, here or in the storage that datasets use."""

import secrets
from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args, get_type_hints

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max, Min, Q
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.kinds import JobError, Progress
from backoffice.spreadsheets import csv_lines
from backoffice.visibility import current_limit
from dashboards.models import StoredTable, TableFormat
from detection_logs.models import Call, DailyCount
from qa.rates.slices import Slice
from qa.rates.turn_rows import TurnRow, TurnRows

ROWS_PER_BATCH = 5_000
KEPT = 50
Batches = Iterable[Iterable[TurnRow]]


def write_table(part: Slice, form: TableFormat, path: Path, progress: Progress) -> int:
    """Returns the number of rows."""
    written = 0

    def counted() -> Iterator[list[TurnRow]]:
        nonlocal written
        for batch in map(list, TurnRows(part).batches(ROWS_PER_BATCH)):
            progress(written := written + len(batch), None, "turns written")
            yield batch

    (_write_csv if form == TableFormat.CSV else _write_parquet)(counted(), path)
    return written


def store_table(part: Slice, form: TableFormat, progress: Progress, *, by: object) -> StoredTable:
    began = timezone.now()
    counts = DailyCount.objects.filter(part.q(), count__gt=0)
    if not (days := counts.aggregate(since=Min("day"), until=Max("day")))["since"]:
        raise JobError("There are no agent turns in these dates.")
    agents = set(counts.values_list("agent_id", flat=True))
    with TemporaryDirectory() as folder:
        rows = write_table(part, form, path := Path(folder, "table"), progress)
        name = f"tables/{began:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.{form}"
        with path.open("rb") as file:
            location = default_storage.save(name, File(file))
    with transaction.atomic():
        table = StoredTable.objects.create(location=location, rows=rows, by=str(by), **days)
        table.agents.set(agents)
    # Erasure removes the tables that it finds, and could not have found this one yet.
    if Call.objects.filter(agent__in=agents, erased_at__gte=began).exists():
        _remove([table])
        raise RuntimeError("A call was erased while the table was written.")
    audit.record(by, "exported", "a table of turns", f"{table.since} to {table.until}")
    if current_limit() is None:
        _remove(StoredTable.objects.order_by("-pk")[KEPT:])
    return table


def forget_calls(call_ids: Collection[int], **_: Any) -> None:
    """A table holds every turn of its agents and days, so those say which calls are in it."""
    holding = Q(pk__in=[])
    for agent, day in set(Call.objects.filter(pk__in=call_ids).values_list("agent", "day")):
        holding |= Q(agents=agent, since__lte=day, until__gte=day) if day else Q(pk__in=[])
    _remove(set(StoredTable.objects.filter(holding)))


def _remove(tables: Iterable[StoredTable]) -> None:
    for table in list(tables):
        default_storage.delete(table.location)
        table.delete()


def _write_csv(batches: Batches, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_lines(chain([TurnRow._fields], chain.from_iterable(batches))))


def _write_parquet(batches: Batches, path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    kinds = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    kinds |= {date: pa.date32(), datetime: pa.timestamp("us", "UTC")}
    hints = get_type_hints(TurnRow).items()
    schema = pa.schema((name, kinds[(*get_args(hint), hint)[0]]) for name, hint in hints)
    with ParquetWriter(path, schema) as writer:
        for batch in batches:
            writer.write_table(pa.table(list(zip(*batch, strict=True)), schema=schema))
