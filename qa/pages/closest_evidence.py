"""The few pieces of a call's evidence that share most words with a turn, to be read first.

It goes by words alone, and so tells the reviewer nothing of any verdict.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from text_to_num import alpha2digit

from detection_logs.documents.passages import closest_passages
from detection_logs.models import Turn
from grounding.schema import Role
from grounding.text.words import relevance

SHOWN = 4
MAX_PIECES = 3_000
MAX_LENGTH = 500
MAX_DEPTH = 8
FITS_ON_SCREEN = 700
"""Characters. So little evidence is read whole."""


class Piece(NamedTuple):
    source: str
    value: Any


def closest_evidence(turn: Turn, earlier: Sequence[Turn]) -> list[Piece]:
    call = turn.call
    pieces = list(islice(_of_call(turn, earlier), MAX_PIECES))
    passages = closest_passages(call.agent_id, turn.text, call.started_at)
    pieces += [Piece(passage.title, passage.text[: 2 * MAX_LENGTH]) for passage in passages]
    texts = [json.dumps(piece.value, ensure_ascii=False) for piece in pieces]
    if not passages and sum(map(len, texts)) <= FITS_ON_SCREEN:
        return []
    said = turn.text[:4_000]
    scores = relevance(f"{said} {alpha2digit(said, 'en')}", texts)
    # A long piece shares words by chance.
    ranked = sorted(range(len(pieces)), key=lambda at: -scores[at] / (200 + len(texts[at])) ** 0.3)
    best = {texts[at]: pieces[at] for at in ranked[: 3 * SHOWN] if scores[at]}
    return list(best.values())[:SHOWN]


def _of_call(turn: Turn, earlier: Sequence[Turn]) -> Iterator[Piece]:
    for tool in reversed([each for each in earlier if each.role == Role.TOOL]):
        try:
            result = json.loads(tool.text, parse_float=str, parse_int=str)
        except (ValueError, RecursionError):
            result = tool.text
        yield from _pieces(f"Tool {tool.name}".strip(), result)
    yield from _pieces("Variables", turn.call.variables)
    yield from _pieces("Prompt", turn.call.prompt_text)


def _pieces(source: str, value: Any, depth: int = 0) -> Iterator[Piece]:
    """A record's plain fields stay together, since they say what each of them is about."""
    if depth > MAX_DEPTH:
        return
    if isinstance(value, str):
        for line in filter(str.strip, value.splitlines()):
            for start in range(0, len(line), MAX_LENGTH):
                yield Piece(source, line[start : start + MAX_LENGTH].strip())
    elif isinstance(value, list):
        for each in value:
            yield from _pieces(source, each, depth + 1)
    elif isinstance(value, dict):
        inner = {
            name: each
            for name, each in value.items()
            if isinstance(each, dict | list | str) and len(str(each)) > MAX_LENGTH // 5
        }
        if plain := {name: each for name, each in value.items() if name not in inner}:
            yield Piece(source, plain)
        for name, each in inner.items():
            yield from _pieces(f"{source} › {name}", each, depth + 1)
