"""A slice of the turns: by agent, detector, prompt, dates and metadata."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from typing import Any

from django.db.models import Q, QuerySet

from backoffice.jobs.kinds import JobError
from detection_logs import sql
from detection_logs.models import Agent, Call, Detector, Prompt
from grounding.fields import storable


class BadSlice(JobError):
    """A command, a job and a route each show the message as it is."""


@dataclass(frozen=True)
class Slice:
    agent: Agent | None = None
    detector: Detector | None = None
    prompt: str = ""
    """A version."""
    since: date | None = None
    until: date | None = None
    metadata: str = ""
    """As key=value."""

    @classmethod
    def named(
        cls,
        agent: str | None = None,
        detector: str | None = None,
        prompt: str | None = None,
        since: date | None = None,
        until: date | None = None,
        metadata: str | None = None,
    ) -> "Slice":
        if metadata and "=" not in metadata:
            raise BadSlice(f"Write the metadata as key=value, not as {storable(metadata[:60])!r}.")
        if since and until and since > until:
            raise BadSlice(f"The first day, {since}, is after the last, {until}.")
        prompt = storable(prompt or "")
        if prompt and not Prompt.objects.filter(version=prompt).exists():
            raise BadSlice(f"There is no prompt with the version {prompt!r}.")
        named = _find(Agent, agent), _find(Detector, detector)
        return cls(*named, prompt, since, until, storable(metadata or ""))

    def q(self, path: str = "") -> Q:
        """A filter for turns or counts, or with `path` like "turn__" for what points at them.

        The counts know no metadata, so a slice with some has none.
        """
        prompts = Prompt.objects.filter(version=self.prompt).values("pk") if self.prompt else None
        conditions = {
            "agent_id": self.agent and self.agent.pk,
            "detector_id": self.detector and self.detector.pk,
            "prompt_id__in": prompts,
            "day__gte": self.since,
            "day__lte": self.until,
            "call__in": calls_with(self.metadata) if self.metadata else None,
        }
        return Q(**{path + key: value for key, value in conditions.items() if value is not None})


def calls_with(metadata: str) -> QuerySet[Call]:
    """A value that could be a number or a truth value is found as either."""
    key, value = (side.strip() for side in metadata.split("=", 1))
    values: list[object] = [value]
    with suppress(ValueError):
        if re.fullmatch(r"true|false|-?\d{1,15}(\.\d+)?", value):
            values.append(json.loads(value))
    return sql.calls_with_metadata(key, values)


def _find(model: Any, name: str | None) -> Any:
    if not name:
        return None
    if found := model.objects.filter(name=storable(name)).first():
        return found
    near = get_close_matches(name[:200], model.objects.values_list("name", flat=True), n=3)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise BadSlice(f"There is no {model._meta.verbose_name} named {storable(name[:200])!r}.{hint}")
