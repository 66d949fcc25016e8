"""One run for some agents: group, follow up, blame, draft and replay."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import transaction

from backoffice.jobs.kinds import JobError, Progress
from detection_logs.models import Agent
from grounding.llm import Budget, LlmError
from instructions import proposals
from instructions.follow_up import reopen_if_back
from instructions.mistakes import mistakes_of
from instructions.models import Pattern
from instructions.patterns import Grouper, lock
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
    grouper: Grouper = field(default_factory=Grouper)

    @property
    def left_out(self) -> set[str]:
        return self.grouper.left_out

    def suggest(self, agents: Iterable[Agent]) -> None:
        """Every agent has its plain drafts before the slow work begins."""
        waiting = {agent: self._draft(agent) for agent in agents}
        try:
            budget = Budget.from_environment()
            for agent, patterns in waiting.items():
                if self.llm and patterns:
                    self._search(agent, patterns[:MAX_SEARCHES], budget)
        except (LlmError, JobError) as error:
            self.left_out.add(f"Plain drafts were not replayed. {error}")

    def _draft(self, agent: Agent) -> list[Pattern]:
        self.progress(0, None, f"Grouping the hallucinations of {agent}")
        self.grouper.regroup(agent)
        patterns = Pattern.objects.filter(agent=agent)
        embedder = self.grouper.embedder if patterns.exists() else None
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
        for pattern in patterns:
            if rewrite := pattern.rewrite:
                proposals.replay(rewrite, self.progress, self.detector, self.turns, budget)
