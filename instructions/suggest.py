"""One run for some agents: group, follow up, find causes, draft and replay."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import transaction

from backoffice.jobs.kinds import JobError, Progress
from detection_logs.detectors.llm import job_client
from detection_logs.models import Agent
from grounding.llm import BadReply, Client, LlmError
from instructions import proposals
from instructions.follow_up import reopen_if_back
from instructions.material import examples_of
from instructions.models import Pattern
from instructions.patterns import Grouper, lock
from instructions.recordings import Recordings
from instructions.replays.report import Verdict
from instructions.rewrites.causes import Reader
from instructions.versions import head_prompt, move_edits

MAX_PLAIN, MAX_WITH_LLM, MAX_REPLAYS = 200, 20, 5
"""For one agent in one run, from the top of the ranking. The next run goes further down."""


@dataclass
class Run:
    progress: Progress
    llm: bool
    detector: str
    turns: int
    grouper: Grouper = field(default_factory=Grouper)

    @property
    def left_out(self) -> set[str]:
        """What could not be done, and why."""
        return self.grouper.left_out

    def suggest(self, agents: Iterable[Agent]) -> None:
        """The cheap work is done for every agent before the costly work begins."""
        waiting = {agent: patterns for agent in agents if (patterns := self._read_plainly(agent))}
        if not self.llm or not waiting:
            return
        try:
            client = job_client()
            for agent, patterns in waiting.items():
                self._read_with_llm(agent, patterns, client)
            for patterns in waiting.values():
                self._replay(patterns, client)
        except (LlmError, JobError) as error:
            self.left_out.add(f"Drafting with an LLM, or replaying, was left undone. {error}")

    def _read_plainly(self, agent: Agent) -> list[Pattern]:
        """Returns the patterns that an LLM could take further."""
        self.progress(0, None, f"Grouping the hallucinations of {agent}")
        self.grouper.regroup(agent)
        for pattern in Pattern.objects.filter(agent=agent, state=Pattern.State.ACCEPTED):
            reopen_if_back(pattern)
        with transaction.atomic():
            lock(agent.pk)
            move_edits(agent.pk)
        patterns = list(Pattern.objects.filter(agent=agent, state=Pattern.State.OPEN)[:MAX_PLAIN])
        if not patterns:
            return []
        prompt, recordings = head_prompt(agent.pk), Recordings(agent.pk)
        for pattern in [each for each in patterns if proposals.is_mended(each, prompt)]:
            proposals.withdraw_draft(pattern)
            patterns.remove(pattern)
        reader = Reader(prompt.text if prompt else "", self.grouper.embedder)
        for done, pattern in enumerate(patterns):
            self.progress(done, len(patterns), f"Finding causes for {agent}")
            if not proposals.is_explained(pattern, prompt):
                proposals.read_plainly(pattern, prompt, reader, examples_of(pattern, recordings))
        if not reader.outline.prompt:
            self.left_out.add(f"The calls of {agent} have no prompt to blame or to edit.")
            return []
        return patterns

    def _read_with_llm(self, agent: Agent, patterns: list[Pattern], client: Client) -> None:
        unexplained = (pattern for pattern in patterns if not pattern.explained_count)
        unread = list(filter(proposals.wants_draft, unexplained))[:MAX_WITH_LLM]
        recordings = Recordings(agent.pk)
        for done, pattern in enumerate(unread):
            self.progress(done, len(unread), f"Drafting for {agent}")
            try:
                if examples := examples_of(pattern, recordings):
                    proposals.read_with_llm(pattern, client, examples)
            except BadReply as error:
                self.left_out.add(f"The LLM gave no draft for pattern {pattern.pk}. {error}")

    def _replay(self, patterns: list[Pattern], client: Client) -> None:
        """A draft that got no verdict is tried again last, since the judge may be another now."""
        rewrites = filter(None, (pattern.rewrite for pattern in patterns))
        drafts = [
            x for x in rewrites if x.state == x.State.PROPOSED and x.origin != x.Origin.PERSON
        ]
        due = [x for x in drafts if x.outcomes is None]
        due += [x for x in drafts if x.effect == Verdict.NONE]
        for rewrite in due[:MAX_REPLAYS]:
            proposals.replay(rewrite, self.progress, self.detector, self.turns, client.budget)
