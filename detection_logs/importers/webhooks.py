"""Stores a platform's payload, or keeps it to be replayed."""

from typing import Any

from backoffice.visibility import limited_to
from detection_logs.bodies import has_more_parts, parse_json
from detection_logs.importers.failed_payloads import keep
from detection_logs.importers.models import Payload
from detection_logs.importers.platforms import PLATFORMS, Platform
from detection_logs.importers.stored_calls import agree_with_stored, remember_name
from detection_logs.importers.transcript import Raw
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


def calls_of(platform: Platform, payload: Any, agent: str = "") -> list[Raw]:
    if has_more_parts(payload, MAX_PARTS):
        raise TooLarge("", f"A payload's lists may hold at most {MAX_PARTS:,} items in all.")
    calls = platform.read(payload)
    if not all(agent or call.get("agent") for call in calls):
        raise Refused("agent", NO_AGENT)
    return [call | {"agent": agent or call["agent"]} for call in calls]


def _store(platform: Platform, body: bytes | str, agent: str) -> WriteReport:
    try:
        payload = parse_json(body)
    except ValueError as error:
        raise Refused("", str(error)) from None
    calls = calls_of(platform, payload, agent)
    agree_with_stored(calls)
    report = write([parse(call, schema.Call) for call in calls])
    if report.errors:
        raise Refused(report.errors[0].field, report.errors[0].message)
    if agent and report.stored:
        remember_name((call.get("agent", "") for call in platform.read(payload)), agent)
    return report
