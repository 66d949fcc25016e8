"""A slice of the turns: by agent, detector, prompt and dates."""

from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from typing import Any

from django.db.models import Q

from detection_logs.models import Agent, Detector, Prompt
from grounding.fields import storable


class BadSlice(ValueError):
    pass


@dataclass(frozen=True)
class Slice:
    agent: Agent | None = None
    detector: Detector | None = None
    prompt: str = ""
    """A version."""
    since: date | None = None
    until: date | None = None

    @classmethod
    def named(
        cls,
        agent: str | None = None,
        detector: str | None = None,
        prompt: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> "Slice":
        if since and until and since > until:
            raise BadSlice(f"The first day, {since}, is after the last, {until}.")
        prompt = storable(prompt or "")
        if prompt and not Prompt.objects.filter(version=prompt).exists():
            raise BadSlice(f"There is no prompt with the version {prompt!r}.")
        return cls(_find(Agent, agent), _find(Detector, detector), prompt, since, until)

    def q(self, path: str = "") -> Q:
        """A filter for turns or counts, or with `path` like "turn__" for what points at them."""
        prompts = Prompt.objects.filter(version=self.prompt).values("pk") if self.prompt else None
        conditions = {
            "agent_id": self.agent and self.agent.pk,
            "detector_id": self.detector and self.detector.pk,
            "prompt_id__in": prompts,
            "day__gte": self.since,
            "day__lte": self.until,
        }
        return Q(**{path + key: value for key, value in conditions.items() if value is not None})


def _find(model: Any, name: str | None) -> Any:
    if not name:
        return None
    if found := model.objects.filter(name=storable(name)).first():
        return found
    near = get_close_matches(name[:200], model.objects.values_list("name", flat=True), n=3)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise BadSlice(f"There is no {model._meta.verbose_name} named {storable(name[:200])!r}.{hint}")
