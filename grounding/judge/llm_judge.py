"""The `llm` detector."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

from grounding.cases import CallContext, by_turn
from grounding.detector import Case, Judgement, NotJudged
from grounding.judge.answer import THRESHOLD, Answer, parse_turn_answer
from grounding.judge.examples import ReviewedExample, closest
from grounding.judge.input import MAX_CHARACTERS, render_input
from grounding.judge.instructions import INSTRUCTIONS
from grounding.llm import BadReply, Client, LlmError, Request
from grounding.llm.server import whole_number
from grounding.text.assertions import asserted

MAX_MODEL_NAME = 150
BATCH_SIZE = 64
"""How many inputs are held in memory at once."""
MAX_BAD_REPLIES = 20
"""In a row. A model that cannot give the answer's form would otherwise use up the whole budget."""
NOTHING_SAID = Judgement(False, 0.0)


class LlmJudge:
    """It asks once for each turn, about those of its sentences that it is given together."""

    threshold = THRESHOLD

    def __init__(
        self,
        client: Client,
        instructions: str = INSTRUCTIONS,
        examples: Sequence[ReviewedExample] = (),
        name: str = "",
    ) -> None:
        self.client, self.instructions, self.examples = client, instructions, examples
        # Another model or another wording is another detector, so the two can be compared.
        wording = hashlib.sha256("".join([instructions, *map(str, examples)]).encode()).hexdigest()
        self.name = name or f"llm@{client.server.model[-MAX_MODEL_NAME:]}-{wording[:8]}"
        self._max_characters = whole_number("MISSPOKE_LLM_MAX_CHARACTERS", MAX_CHARACTERS)
        self._bad_replies, self._last_fault = 0, ""

    @property
    def halt(self) -> str:
        """Why a job should stop asking, if it should."""
        if self.client.halt or self._bad_replies < MAX_BAD_REPLIES:
            return str(self.client.halt or "")
        return (
            f"{self._bad_replies} replies in a row from {self.client.server.model} could not be "
            f"used. The last: {self._last_fault}"
        )

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        parts = [part for turn in by_turn(cases) for part in self._parts(turn)]
        results: list[Judgement | NotJudged] = []
        for start in range(0, len(parts), BATCH_SIZE):
            batch = parts[start : start + BATCH_SIZE]
            asked = [any(asserted(case.sentence) for case in part) for part in batch]
            replies = self.client.ask_all(list(map(self._request, compress(batch, asked))))
            answers = iter(replies)
            for part, asks in zip(batch, asked, strict=True):
                results += self._read(part, next(answers)) if asks else [NOTHING_SAID] * len(part)
        return results

    def _parts(self, turn: list[Case]) -> list[list[Case]]:
        """A very long turn is asked about in parts, so that it leaves room for its evidence."""
        parts: list[list[Case]] = []
        room = 0
        for case in turn:
            if len(case.sentence) >= room:
                parts.append([])
                room = self._max_characters // 4
            parts[-1].append(case)
            room -= len(case.sentence)
        return parts

    def _request(self, part: list[Case]) -> Request[list[Judgement]]:
        sentences, context = [case.sentence for case in part], part[0].context
        whole = replace(part[0], sentence="\n".join(sentences))
        call = context.call_id if isinstance(context, CallContext) else ""
        shown = closest(self.examples, whole.sentence, call)
        return Request(
            render_input(
                whole,
                instructions=self.instructions,
                max_characters=self._max_characters,
                examples=list(map(str, shown)),
            ),
            partial(parse_turn_answer, sentences=sentences),
            Answer,
            purpose="judge",
            calls=list(filter(None, [call, *(example.call for example in shown)])),
        )

    def _read(
        self, part: list[Case], answer: list[Judgement] | LlmError
    ) -> Sequence[Judgement | NotJudged]:
        self._bad_replies = self._bad_replies + 1 if isinstance(answer, BadReply) else 0
        if isinstance(answer, LlmError):
            self._last_fault = str(answer)
            return [NotJudged(str(answer))] * len(part)
        return [
            each if each.hallucination or asserted(case.sentence) else NOTHING_SAID
            for case, each in zip(part, answer, strict=True)
        ]
