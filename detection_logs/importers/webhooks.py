"""Stores a platform's payload, or keeps it to be replayed."""

from collections.abc import Iterable
from typing import Any

from backoffice.visibility import limited_to
from detection_logs.bodies import has_more_parts, parse_json
from detection_logs.importers.failed_payloads import keep
from detection_logs.importers.models import Payload
from detection_logs.importers.platforms import PLATFORMS, Platform
from detection_logs.importers.transcript import Raw
from detection_logs.models import Call
from detection_logs.write_path import Refused, WriteReport, write
from detection_logs.write_path.validation import parse
from detection_logs.write_path.write import ItemError
from grounding import schema

NO_AGENT = "The payload names no agent. Add ?agent=NAME to the address, or --agent for a file."
MAX_PARTS = 250_000
"""Retell lists each word twice, so this is about twelve hours of speech."""


class TooLarge(Refused):
    """Like a body over the limit, it is not kept: no mending would make it a call."""


def receive(platform: Platform, body: bytes, agent: str = "") -> WriteReport:
    """A report with nothing in it means that the payload holds no finished call."""
    try:
        return _store(platform, body, agent)
    except Refused as refused:
        if not (isinstance(refused, TooLarge) or keep(platform, body, agent, str(refused))):
            return WriteReport(unchanged=1)
        return WriteReport(errors=[ItemError(0, refused.field, refused.message)])


def replay(payload: Payload) -> bool:
    """Whether it could be read this time. If so it is no longer kept."""
    try:
        with limited_to(payload.only_for):
            _store(PLATFORMS[payload.platform], payload.body, payload.agent)
    except Refused as refused:
        Payload.objects.filter(pk=payload.pk).update(problem=str(refused))
        return False
    Payload.objects.filter(pk=payload.pk).delete()
    return True


def call_of(platform: Platform, payload: Any, agent: str) -> Raw | None:
    if has_more_parts(payload, MAX_PARTS):
        raise TooLarge("", f"A payload's lists may hold at most {MAX_PARTS:,} items in all.")
    if call := platform.read(payload):
        call["agent"] = agent or call.get("agent")
        if not call["agent"]:
            raise Refused("agent", NO_AGENT)
    return call


def keep_first_recordings(calls: Iterable[Raw]) -> None:
    """A signed link changes with every retry, which must not read as a conflict."""
    linked = [call for call in calls if call.get("recording_url")]
    stored = Call.objects.filter(key__in=[call["id"] for call in linked]).exclude(recording_url="")
    links = dict(stored.values_list("key", "recording_url"))
    for call in linked:
        call["recording_url"] = links.setdefault(call["id"], call["recording_url"])


def _store(platform: Platform, body: bytes | str, agent: str) -> WriteReport:
    try:
        payload = parse_json(body)
    except ValueError as error:
        raise Refused("", str(error)) from None
    if not (call := call_of(platform, payload, agent)):
        return WriteReport()
    keep_first_recordings([call])
    report = write([parse(call, schema.Call)])
    if report.errors:
        raise Refused(report.errors[0].field, report.errors[0].message)
    return report
