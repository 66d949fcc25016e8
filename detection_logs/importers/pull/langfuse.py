"""Langfuse lists observations and scores apart, and not in the order of a conversation."""

from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice

from detection_logs.importers.foreign import Foreign, dig
from detection_logs.importers.langfuse import Traces
from detection_logs.importers.otlp.store import RECORDS_PER_BATCH, Stored, store
from detection_logs.importers.pull.account import Account
from detection_logs.importers.transcript import Raw

LISTS = [
    ("/api/public/v2/observations", "core,basic,io,trace_context", "fromStartTime", 500),
    ("/api/public/v3/scores", "details,subject,annotation", "fromTimestamp", 100),
]


class Rows(Foreign):
    data: list[Raw]


def pull(
    account: Account, since: datetime | None, report: Callable[[int], None]
) -> Iterator[Stored]:
    """All is read before anything is stored, so a pull that was stopped begins again."""
    with closing(Traces()) as traces:
        for count, row in enumerate(_rows(account, since), start=1):
            traces.add(row)
            report(count)
        records = (record for _, record in traces.records())
        while batch := list(islice(records, RECORDS_PER_BATCH)):
            yield store(batch, sender="Langfuse")


def _rows(account: Account, since: datetime | None) -> Iterator[Raw]:
    for path, fields, bound, limit in LISTS:
        query: Raw = {"fields": fields, "limit": limit, bound: since and since.isoformat()}
        while True:
            page = account.listing(path, **query)
            yield from Rows.read(page).data
            if (cursor := dig(page, "meta", "cursor")) in (None, "", query.get("cursor")):
                break
            query["cursor"] = cursor
