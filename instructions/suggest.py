"""One run for some agents: group, follow up, blame, draft and replay."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from django.db import transaction
from django.utils import timezone

from backoffice.jobs.kinds import Progress
from detection_logs.models import Agent
from grounding.llm import Budget, LlmError
from grounding.models.embeddings import Embedder, ModelUnavailable, load_embedder
from instructions import proposals
from instructions.follow_up import reopen_if_back
from instructions.groups.clusters import group
from instructions.groups.mistakes import MIN_CALLS
from instructions.mistakes import mistakes_of, mistakes_of_agent
from instructions.models import Pattern
from instructions.patterns import describe, lock, store_groups
from instructions.rewrites.blame import Reader
from instructions.versions import head_prompt, move_edits

MAX_DRAFTS, MAX_SEARCHES = 200, 5
"""For one agent in one run, from the top of the ranking. The next run searches further down."""


@dataclass
class Run:
    progress: Progress
    llm: bool
    detector: str
    turns: int
    left_out: set[str] = field(default_factory=set)
    """What could not be done, and why."""

    def suggest(self, agents: Iterable[Agent]) -> None:
        """Every agent has its plain drafts before the slow work begins."""
        waiting = {agent: self._draft(agent) for agent in agents}
        try:
            budget = Budget.from_environment()
            for agent, patterns in waiting.items():
                if self.llm and patterns:
                    self._search(agent, patterns[:MAX_SEARCHES], budget)
        except LlmError as error:
            self.left_out.add(f"Plain drafts were not replayed. {error}")

    def _draft(self, agent: Agent) -> list[Pattern]:
        self.progress(0, None, f"Grouping the hallucinations of {agent}")
        began, mistakes = timezone.now(), mistakes_of_agent(agent)
        embedder = self._embedder if len(mistakes) >= MIN_CALLS else None
        store_groups(agent, group(mistakes, embedder))
        describe(agent)
        patterns = Pattern.objects.filter(agent=agent)
        patterns.update(grouped_at=began)
        for pattern in patterns.filter(state=Pattern.State.ACCEPTED):
            reopen_if_back(pattern)

        with transaction.atomic():
            lock(agent.pk)
            move_edits(agent.pk)
        prompt, drafted = head_prompt(agent.pk), []
        reader = Reader(prompt.text if prompt else "", embedder)
        open_patterns = patterns.filter(state=Pattern.State.OPEN)[:MAX_DRAFTS]
        for done, pattern in enumerate(open_patterns):
            self.progress(done, len(open_patterns), f"Drafting for {agent}")
            if members := mistakes_of(pattern):
                proposals.assign_blame(pattern, prompt, reader, members)
                if proposals.wants_draft(pattern) and proposals.draft(pattern, members):
                    drafted.append(pattern)
        if drafted and not reader.prompt:
            self.left_out.add(f"The calls of {agent} have no prompt to blame or to replay.")
        return drafted if reader.prompt else []

    def _search(self, agent: Agent, patterns: list[Pattern], budget: Budget) -> None:
        bench = proposals.Bench.of(agent, self.detector, self.turns, budget, self.progress)
        for pattern in patterns:
            proposals.search(pattern, bench)

    @cached_property
    def _embedder(self) -> Embedder | None:
        try:
            return load_embedder()
        except ModelUnavailable as error:
            self.left_out.add(f"Only shared words were compared, not meanings. {error}")
            return None
