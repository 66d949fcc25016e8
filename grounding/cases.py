"""From a call to the cases that a detector judges."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from grounding.detector import Case, Context
from grounding.schema import Call
from grounding.text.sentences import split_sentences

MAX_LEAD_IN = 4_000
"""Characters. Without a limit, the cases of a turn would grow with the square of its length."""


@dataclass(frozen=True)
class CallContext(Context):
    """A context that knows its call, so that whatever copies its text can be erased with it."""

    call_id: str = ""


def context_before(call: Call, position: int) -> CallContext:
    """What the agent could see when it began `call.turns[position]`."""
    turns = call.turns[:position]
    return CallContext(call.started_at, call.prompt, call.variables, turns, call_id=call.id)


def cases_of(context: Context, text: str) -> list[Case]:
    """One case for each sentence of an agent's turn. Its place in the list is its chunk."""
    return [
        Case(context, each.text, text[max(0, each.start - MAX_LEAD_IN) : each.start].strip())
        for each in split_sentences(text)
    ]


def by_turn(cases: Iterable[Case]) -> Iterator[list[Case]]:
    """The cases in order, those together that follow one another in one turn."""
    turn: list[Case] = []
    for case in cases:
        if turn and not _follows(turn[-1], case):
            yield turn
            turn = []
        turn.append(case)
    if turn:
        yield turn


def _follows(earlier: Case, case: Case) -> bool:
    tail = earlier.sentence[-MAX_LEAD_IN // 2 :]
    return case.context is earlier.context and case.lead_in.endswith(tail)
