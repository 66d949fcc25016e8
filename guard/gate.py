"""For text and bookings, where waiting is fine: nothing is shown until it has passed."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from grounding.detector import Case, Context, Judgement, OtherLanguage
from grounding.fields import storable
from grounding.loading import load_detector
from grounding.schema import Role, Turn
from guard.attributes import Attributes
from guard.call import Call
from guard.chunks import Chunker
from guard.repair import REWRITE, Message, Repair, hint
from guard.script import Line, Script
from guard.tiers import CLEAN, Tiers
from guard.tools import Choice, Result, Tool, run_choice

logger = logging.getLogger(__name__)

WORDING = (
    "Answer the customer now. Put the tool results into words, and add no fact that is not in "
    "them or in your instructions."
)


class ToolModel(Protocol):
    def __call__(self, messages: list[Message]) -> AsyncIterator[str]: ...

    async def pick(self, messages: list[Message], tools: Sequence[Tool]) -> list[Choice]: ...


@dataclass(frozen=True)
class Reply:
    text: str
    templated: bool
    """No draft passed, so `text` comes from the tools' templates."""
    turn: Turn
    """The first draft and its verdicts."""


class Gate:
    def __init__(
        self, model: ToolModel, tools: Sequence[Tool] = (), vocabulary: Iterable[str] = ()
    ) -> None:
        self._model, self._tools = model, tools
        self._numbers, self._attributes = load_detector("facts"), Attributes(vocabulary)

    async def answer(self, call: Call) -> Reply:
        """The tools run once, however often the wording is tried: nothing is booked twice."""
        results = []
        for choice in await self._model.pick(call.history, self._tools) if self._tools else ():
            results.append(result := await run_choice(choice, self._tools))
            call.add_tool(result.name, result.value, result.arguments)

        script = Script(call.tiers.name, call.tiers.threshold)
        passed = await self._word(call, script)
        text = passed or call.tiers.rules.mask(_plainly(results, call.policy.fallback))
        turn = script.turn(played=len(text), heard=text)
        if not turn.text:  # The model wrote nothing.
            turn = Turn(role=Role.AGENT, text=text)
        call.add(turn, said=text)
        return Reply(text, templated=not passed, turn=turn)

    async def _word(self, call: Call, script: Script) -> str | None:
        """The first draft that passes every check, if one does."""
        context = call.context()
        request = [*call.history, {"role": "system", "content": WORDING}]
        repair: list[Message] = []
        for draft in range(call.policy.max_repairs + 1):
            try:
                written = "".join([token async for token in self._model([*request, *repair])])
            except Exception as error:  # The booking is made, and the customer has to be told.
                logger.warning("The answer could not be worded: %r", error)
                return None
            text, lines = _masked_lines(written, draft, call.tiers)
            script.lines += lines
            await self._check(lines, context, call.tiers)
            if not (faults := [line for line in lines if line.flagged]):
                if not all(line.judgement for line in lines):
                    return None  # A check failed to run. Another draft would fare no better.
                for line in lines:
                    line.kept = len(line.text)
                return text
            for line in script.lines:
                line.repair = draft + 1 if line.flagged else None
            repair = Repair(text, hint(faults, REWRITE)).messages()
        return None

    async def _check(self, lines: list[Line], context: Context, tiers: Tiers) -> None:
        """Cheapest first, and no further than the first check that finds a fault."""
        texts = [line.text for line in lines]
        cases = [Case(context, text, " ".join(texts[:at])) for at, text in enumerate(texts)]

        async def fast() -> list[Judgement]:
            return [tiers.rules.check(text) or await tiers.topic(text) or CLEAN for text in texts]

        checks = [
            (fast, tiers.threshold),
            (lambda: tiers.detect(cases, self._numbers), self._numbers.threshold),
            (lambda: tiers.detect(cases, self._attributes), self._attributes.threshold),
            (last := lambda: tiers.detect(cases), tiers.threshold),
        ]
        clock = asyncio.get_running_loop().time
        began = clock()
        unjudged = set()
        for check, threshold in checks:
            for line, answer in zip(lines, await check(), strict=True):
                line.latency_ms = round((clock() - began) * 1000)
                if isinstance(answer, OtherLanguage) and tiers.detector and check is not last:
                    continue  # The guard's detector may read it, and then its word is enough.
                if not isinstance(answer, Judgement):
                    unjudged.add(line)
                elif answer.is_flag(threshold):
                    # Each check has its own scale, and a report has one threshold for them all.
                    severity = max(answer.severity, tiers.threshold)
                    line.judgement, line.flagged = replace(answer, severity=severity), True
                else:
                    line.judgement = answer
            if any(line.flagged for line in lines):
                unjudged = set(lines)
                break
        for line in unjudged:
            line.judgement = line.judgement if line.flagged else None


def _masked_lines(written: str, draft: int, tiers: Tiers) -> tuple[str, list[Line]]:
    """The text with its layout kept and its personal data masked, and its sentences."""
    chunker, rest = Chunker(), storable(written).strip()
    text, lines = "", []
    for sentence in [*chunker.feed(rest), *chunker.finish()]:
        space, _, rest = rest.partition(sentence)
        lines.append(Line(tiers.rules.mask(sentence, text), draft))
        text += space + lines[-1].text
    return text, lines


def _plainly(results: Sequence[Result], fallback: str) -> str:
    return " ".join(dict.fromkeys(result.plainly or fallback for result in results)) or fallback
