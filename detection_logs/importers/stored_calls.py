"""Makes a platform's call the same call, whether it comes by webhook, in a file or from a pull."""

from collections.abc import Iterable, Sequence

from backoffice.visibility import current_limit
from detection_logs.importers.models import PlatformAgent
from detection_logs.importers.transcript import Raw
from detection_logs.models import Call
from detection_logs.spellings import agent_called


def agree_with_stored(calls: Sequence[Raw]) -> None:
    """A call keeps the agent that it first got, and its link: a signed one changes each time."""
    known = PlatformAgent.objects.filter(platform_id__in={call["agent"] for call in calls})
    names = dict(known.values_list("platform_id", "agent__name"))
    stored = Call.objects.filter(key__in=[call["id"] for call in calls]).exclude(agent=None)
    rows = list(stored.values_list("key", "agent__name", "recording_url"))
    agents = {key: agent for key, agent, _ in rows}
    links = {key: link for key, _, link in rows if link}
    for call in calls:
        call["agent"] = agents.get(call["id"]) or names.get(call["agent"], call["agent"])
        if call.get("recording_url"):
            call["recording_url"] = links.setdefault(call["id"], call["recording_url"])


def remember_name(platform_ids: Iterable[str], name: str) -> None:
    """So that a later pull puts these agents' other calls beside those of the webhook."""
    if current_limit() is None:
        agent = agent_called(name)
        rows = [PlatformAgent(platform_id=id, agent=agent) for id in sorted({*platform_ids} - {""})]
        PlatformAgent.objects.bulk_create(rows, ignore_conflicts=True)
