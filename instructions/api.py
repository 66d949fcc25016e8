"""The route from which a deployment fetches an accepted prompt."""

from datetime import datetime
from typing import Any

from ninja import Router, Schema
from ninja.errors import HttpError

from detection_logs.keys import KeyWith
from detection_logs.models import Agent, Prompt, Scope
from grounding.fields import storable
from instructions.models import Rewrite
from instructions.versions import head_prompt

router = Router(tags=["Prompts"])


class PromptVersion(Schema):
    agent: str
    version: str
    text: str
    accepted_by: str | None
    accepted_at: datetime | None


@router.get("/prompt", auth=KeyWith(Scope.READ), response=PromptVersion)
def read_prompt(request: Any, agent: str, version: str = "") -> dict[str, Any]:
    """A version. By default the latest call's, with the rewrites accepted on top of it."""
    if not (owner := Agent.objects.filter(name=storable(agent)).first()):
        raise HttpError(404, "There is no agent of that name.")
    versions = Prompt.objects.filter(agent=owner, version=storable(version))
    if not (prompt := versions.first() if version else head_prompt(owner.pk)):
        raise HttpError(404, "The agent has no such prompt version.")
    rewrite = Rewrite.objects.filter(result=prompt).first()
    return {
        "agent": owner.name,
        "version": prompt.version,
        "text": prompt.text,
        "accepted_by": rewrite and rewrite.decided_by,
        "accepted_at": rewrite and rewrite.decided_at,
    }
