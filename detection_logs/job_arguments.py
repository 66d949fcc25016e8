"""Types of argument that the jobs of several apps take."""

from datetime import date
from typing import Annotated

from pydantic import Field

from backoffice.jobs.arguments import Choices
from detection_logs.models import Agent


def _agents() -> dict[str, str]:
    return {name: name for name in Agent.objects.values_list("name", flat=True)}


AgentName = Annotated[str, Choices(_agents), Field(description="Empty is every agent.")]
Since = Annotated[date | None, Field(description="The first day.")]
Until = Annotated[date | None, Field(description="The last day.")]
