"""Generates recorded turns again under the old and the new prompt, and judges both answers."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from grounding.cases import CallContext, cases_of
from grounding.detector import Detector, Judgement
from grounding.llm import BadReply, Client, LlmError, Message, Request
from grounding.schema import Role, Turn
from grounding.text.assertions import asserted, is_tentative
from grounding.text.sentences import split_sentences
from grounding.text.words import stem_set
from instructions.rewrites.comparison import Change, Comparison
from instructions.rewrites.edits import Edit, merged

BATCH = 8
MAX_TOKENS = 2_000
REFUSAL = re.compile(
    r"\b(?:I|we)(?: (?:can't|cannot|can not|won't|will not|must decline)"
    r"|(?:'m| am|'re| are) (?:unable|not able|not allowed|not permitted))(?: to)? "
    r"(?:help|assist|answer|provide|say|share|discuss|give|comment|tell)\b"
    r"|\bI (?:do not|don't) (?:know|have (?:\w+ ){0,3}(?:information|access|details))",
    re.I,
)
HEDGE = re.compile(
    r"\b(?:I think|I believe|I guess|not (?:\w+ )?(?:sure|certain)|as far as I|probably|possibly"
    r"|perhaps|maybe|(?:may|might|could) (?:be (?:wrong|mistaken)|not be)|it seems|might be"
    r"|(?:please|should|want to) (?:double[- ]check|verify)|can(?:'t|not) guarantee)\b",
    re.I,
)


@dataclass(frozen=True)
class Moment:
    """A recorded agent turn. Its context has the old prompt, as filled in for this caller."""

    turn_id: int
    context: CallContext
    said: str
    failure: bool


class Answer(NamedTuple):
    text: str
    wrong: bool
    refuses: bool
    hedges: bool


class Pair(NamedTuple):
    moment: Moment
    old: Answer
    new: Answer


@dataclass(frozen=True)
class Replayer:
    agent: Client
    detector: Detector
    tick: Callable[[], None] = lambda: None
    """Called between batches, so that a job can show that it lives, or be cancelled."""

    def replay(self, prompt: str, edit: Edit, moments: Sequence[Moment]) -> list[Pair]:
        """A turn is left out if it got no answer under the old prompt, or was not judged.

        Raises an `LlmError` if the server fails or the budget runs out.
        """
        pairs = []
        for start in range(0, len(moments), BATCH):
            self.tick()
            batch = moments[start : start + BATCH]
            before = [moment.context.prompt for moment in batch]
            after = [merged(prompt, edit.apply(prompt), x).text for x in before]
            olds, news = self._generate(batch, before), self._generate(batch, after)
            for moment, new_prompt, old, new in zip(batch, after, olds, news, strict=True):
                # Both face the same evidence, so an edit gains nothing by declaring an error true.
                context = replace(moment.context, prompt=new_prompt)
                judged = {x: self._judge(x, context, moment.said) for x in {old, new} if old}
                if (was := judged.get(old)) and (now := judged.get(new)):
                    pairs.append(Pair(moment, was, now))
        return pairs

    def _generate(self, moments: Sequence[Moment], prompts: list[str]) -> list[str]:
        """The recorded turn is no baseline: it was picked for being wrong, so any redo beats it."""
        requests = [
            Request(
                messages_of(moment.context, prompt),
                str,
                purpose="replay",
                calls=[moment.context.call_id],
                max_tokens=MAX_TOKENS,
                seed=moment.turn_id % 2**31,
            )
            for moment, prompt in zip(moments, prompts, strict=True)
        ]
        answers = self.agent.ask_all(requests)
        for answer in answers:
            if isinstance(answer, LlmError) and not isinstance(answer, BadReply):
                raise answer
        return [answer.strip() if isinstance(answer, str) else "" for answer in answers]

    def _judge(self, text: str, context: CallContext, recorded: str) -> Answer | None:
        results = self.detector.judge(cases_of(context, text))
        judged = [result for result in results if isinstance(result, Judgement)]
        wrong = any(each.is_flag(self.detector.threshold) for each in judged)
        if len(judged) < len(results) and not wrong:
            return None
        text = text.replace("’", "'")
        # A stock answer ("Please visit our website") refuses too, whatever its words.
        refuses = REFUSAL.search(text) or not stem_set(claims_of(text)) & stem_set(recorded)
        return Answer(text, wrong, bool(refuses), bool(HEDGE.search(text)))


def claims_of(text: str) -> str:
    claims = (asserted(each.text) for each in split_sentences(text))
    return " ".join(claim for claim in claims if claim and not is_tentative(claim))


def messages_of(context: CallContext, prompt: str) -> list[Message]:
    """Tools are not offered or run. Their recorded results are given as text."""
    if context.variables:
        prompt += f"\n\nValues for this call: {json.dumps(context.variables, ensure_ascii=False)}"
    messages = [Message(role="system", content=prompt)]
    for by_agent, turns in groupby(context.turns, lambda turn: turn.role == Role.AGENT):
        content = "\n\n".join(map(_as_text, turns))
        messages.append(Message(role="assistant" if by_agent else "user", content=content))
    return messages


def _as_text(turn: Turn) -> str:
    if turn.role != Role.TOOL:
        return turn.text
    arguments = json.dumps(turn.arguments, ensure_ascii=False) if turn.arguments else ""
    return f"[Your tool {turn.name}({arguments}) returned]\n{turn.text}"


def compare(pairs: Sequence[Pair]) -> Comparison:
    clean = [pair for pair in pairs if not pair.moment.failure]
    return Comparison(
        failures=Change.of((p.old.wrong, p.new.wrong) for p in pairs if p.moment.failure),
        new_errors=Change.of((p.old.wrong, p.new.wrong) for p in clean),
        refusals=Change.of((p.old.refuses, p.new.refuses) for p in clean),
        hedging=Change.of((p.old.hedges, p.new.hedges) for p in pairs),
    )
