"""Where an agent's developer starts."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from grounding import schema
from grounding.detector import Detector
from guard.call import Call
from guard.repair import Policy
from guard.reporter import Reporter
from guard.rules import Rules
from guard.tiers import AsyncDetector, Tiers
from guard.topics import Topics


class Guard:
    """One for the process, shared by all of its calls.

    `threshold` is the detector's own unless given. `timeout` is the seconds that the detector
    may take over a sentence. `name` is what the tiers together are called in reports.
    """

    def __init__(
        self,
        detector: Detector | AsyncDetector | None = None,
        *,
        rules: Rules | None = None,
        topics: Topics | None = None,
        reporter: Reporter | None = None,
        policy: Policy | None = None,
        name: str | None = None,
        threshold: float | None = None,
        timeout: float = 8.0,
    ) -> None:
        self._tiers = Tiers(rules or Rules(), topics, detector, name, threshold, timeout)
        self._policy = policy or Policy()
        self._reporter = reporter

    def call(
        self,
        agent: str,
        prompt: str = "",
        *,
        id: str | None = None,
        started_at: datetime | None = None,
        prompt_version: str = "",
        variables: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Call:
        """Begin a call. Give `started_at` in the caller's zone if "tomorrow" must be checked."""
        header = schema.Call(
            id=id or uuid4().hex,
            agent=agent,
            started_at=started_at or datetime.now(UTC),
            prompt=prompt,
            prompt_version=prompt_version,
            variables=dict(variables or {}),
            metadata=dict(metadata or {}),
        )
        return Call(header, self._tiers, self._policy, self._reporter)
