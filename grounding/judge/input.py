"""The judge's input."""

import json
import re
from collections.abc import Sequence
from typing import Any

from grounding.detector import Case
from grounding.fields import storable
from grounding.judge.context_window import GAP, excerpt, fit_turns
from grounding.judge.instructions import INSTRUCTIONS
from grounding.llm.request import Message
from grounding.schema import Role, Turn

MAX_CHARACTERS = 48_000
"""About 12,000 tokens."""
TAG_OPENING = re.compile(r"<(?=\s{0,3}[/|A-Za-z_])")


def render_input(
    case: Case,
    *,
    instructions: str = INSTRUCTIONS,
    max_characters: int = MAX_CHARACTERS,
    examples: Sequence[str] = (),
) -> list[Message]:
    """The instructions, then the record of the call, whose texts take at most `max_characters`.

    The sentence is never cut, and the prompt only if it would leave the turns too little room.
    What changes least comes first, so that a server can reuse its work between turns.
    """
    context, sentence = case.context, case.sentence
    room = max(0, max_characters - len(sentence))
    examples = [each for each in examples if len(each) <= room // (4 * len(examples))]
    room -= sum(map(len, examples))
    lead_in = case.lead_in[max(0, len(case.lead_in) - room // 10) :]
    variables = excerpt(_json(context.variables or None), sentence, room // 8)
    passages = excerpt("\n\n".join(context.passages), sentence, room // 5)
    room -= len(lead_in) + len(variables) + len(passages)

    turns = [(turn.role, _text(turn)) for turn in context.turns]
    needed = sum(len(text) for _, text in turns)
    prompt = excerpt(context.prompt, sentence, room - min(needed, room // 3))
    conversation = [
        _tagged(*turn) if turn else GAP for turn in fit_turns(turns, sentence, room - len(prompt))
    ]
    record = [
        _tagged("agent_prompt", prompt or "(not recorded)"),
        _tagged("call_time", f"{context.started_at:%A %Y-%m-%d %H:%M %Z}".strip()),
        variables and _tagged("variables", variables),
        *conversation,
        passages and _tagged("passages", passages),
        *(_tagged("reviewed_example", example) for example in examples),
        lead_in and _tagged("turn_so_far", lead_in),
        _tagged("sentence", sentence),
    ]
    return [
        Message(role="system", content=instructions),
        Message(role="user", content="\n".join(filter(None, record))),
    ]


def inert(text: str) -> str:
    """The text at the same length, unable to close our tags or to spell a model's own tokens."""
    return TAG_OPENING.sub("‹", storable(text))


def _tagged(tag: str, text: str) -> str:
    return f"<{tag}>\n{inert(text)}\n</{tag}>"


def _text(turn: Turn) -> str:
    if turn.role != Role.TOOL:
        return turn.text
    return f"{turn.name}({_json(turn.arguments)}) returned:\n{turn.text or '(not recorded)'}"


def _json(value: Any) -> str:
    # Sorted, because Postgres reorders keys and the same call must give the same input.
    if value is None:
        return ""
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
