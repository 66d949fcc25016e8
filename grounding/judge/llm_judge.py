"""The `llm` detector."""

import hashlib
from collections.abc import Sequence
from functools import partial

from grounding.cases import CallContext
from grounding.detector import Case, Judgement, NotJudged
from grounding.judge.answer import THRESHOLD, Answer, parse_answer
from grounding.judge.input import MAX_CHARACTERS, render_input
from grounding.judge.instructions import INSTRUCTIONS
from grounding.llm import Client, LlmError, Request
from grounding.llm.server import whole_number
from grounding.text.assertions import asserted

MAX_MODEL_NAME = 150
BATCH_SIZE = 64
"""How many inputs are held in memory at once."""


class LlmJudge:
    threshold = THRESHOLD

    def __init__(self, client: Client, instructions: str = INSTRUCTIONS) -> None:
        self.client, self.instructions = client, instructions
        self._max_characters = whole_number("MISSPOKE_LLM_MAX_CHARACTERS", MAX_CHARACTERS)

    @property
    def name(self) -> str:
        """Another model or another wording is another detector, so the two can be compared."""
        wording = hashlib.sha256(self.instructions.encode()).hexdigest()[:8]
        return f"llm@{self.client.server.model[-MAX_MODEL_NAME:]}-{wording}"

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        results: list[Judgement | NotJudged] = [Judgement(False, 0.0)] * len(cases)
        places = [place for place, case in enumerate(cases) if asserted(case.sentence)]
        for start in range(0, len(places), BATCH_SIZE):
            batch = places[start : start + BATCH_SIZE]
            answers = self.client.ask_all([self._request(cases[place]) for place in batch])
            for place, answer in zip(batch, answers, strict=True):
                results[place] = NotJudged(str(answer)) if isinstance(answer, LlmError) else answer
        return results

    def _request(self, case: Case) -> Request[Judgement]:
        return Request(
            render_input(case, instructions=self.instructions, max_characters=self._max_characters),
            partial(parse_answer, sentence=case.sentence),
            Answer,
            purpose="judge",
            calls=[case.context.call_id] if isinstance(case.context, CallContext) else [],
        )
