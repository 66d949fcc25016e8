"""One agent, reviewer or detector, however people type its name."""

import unicodedata
from collections.abc import Collection, Iterable

from django.core.exceptions import PermissionDenied
from django.db import transaction

from backoffice.visibility import current_limit
from detection_logs import sql
from detection_logs.models import Agent, Installation

NOT_YOURS = "You are limited to some agents, and this is not one of them."


class Spellings:
    """Each name keeps the spelling in which it was first seen."""

    def __init__(self, known: Iterable[str]) -> None:
        self.exact = dict.fromkeys(known)
        self.first = {_key(name): name for name in reversed(self.exact)}

    def of(self, name: str) -> str:
        # Earlier releases stored each spelling apart, and those stay apart.
        for form in (name, tidy := unicodedata.normalize("NFC", " ".join(name.split())) or name):
            if form in self.exact:
                return form
        return self.first.setdefault(_key(name), tidy)


def agent_spellings() -> Spellings:
    return Spellings(Agent.objects.order_by("pk").values_list("name", flat=True))


def agent_ids(names: Collection[str]) -> dict[str, int]:
    """By the name as it was given. An agent is created on first sight."""
    found = {agent.name: agent.pk for agent in sql.select(Agent, name=set(names))}
    if others := [name for name in names if name not in found]:
        known = agent_spellings()
        if any(known.of(name) not in known.exact for name in others):
            known = _create(others)
        meant = {name: known.of(name) for name in others}
        ids = {agent.name: agent.pk for agent in sql.select(Agent, name=set(meant.values()))}
        found |= {name: ids[spelling] for name, spelling in meant.items()}
    return found


def agent_called(name: str) -> Agent:
    if current_limit() is not None:
        if not (agent := Agent.objects.filter(name=agent_spellings().of(name)).first()):
            raise PermissionDenied(NOT_YOURS)
        return agent
    return Agent.objects.get(pk=agent_ids([name])[name])


@transaction.atomic(savepoint=False)
def _create(names: Iterable[str]) -> Spellings:
    # No index can tell two spellings of a name, so two senders of a new agent take turns.
    Installation.objects.select_for_update().first()
    known = agent_spellings()
    new = sorted({known.of(name) for name in names} - known.exact.keys())
    Agent.objects.bulk_create([Agent(name=name) for name in new], ignore_conflicts=True)
    return known


def _key(name: str) -> str:
    visible = (c for c in unicodedata.normalize("NFKC", name) if unicodedata.category(c) != "Cf")
    return " ".join("".join(visible).casefold().split()).removesuffix(".")
