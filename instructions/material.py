"""What is read to find a pattern's cause and to draft its rewrite."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Count

from detection_logs.models import Turn
from detection_logs.models.calls import INFERRED_INDEX
from grounding import personal, schema
from instructions.mistakes import mistakes_of
from instructions.models import Pattern
from instructions.recordings import Recordings
from instructions.replays.tools import inferred_definitions
from instructions.rewrites.checks import Sources
from instructions.rewrites.examples import Example
from knowledge.models import LIVE, Finding

MAX_EXAMPLES = 12
TURNS_AFTER = 6
MAX_PASSAGES = 4
MIN_EXPLAINED = 3


def examples_of(pattern: Pattern, recordings: Recordings) -> list[Example]:
    """The newest, one a call. Confirmed ones come first, and the better explained of those."""
    ranked = sorted(
        mistakes_of(pattern), key=lambda x: (x.confirmed, bool(x.note or x.correction))
    )[::-1]
    by_call = {mistake.call_id: mistake for mistake in reversed(ranked)}
    chosen = {x.turn_id: x for x in ranked if by_call[x.call_id] is x}
    moments = recordings.of_mistakes(list(chosen.values())[:MAX_EXAMPLES])
    return [
        Example(chosen[x.turn_id], x.context, x.said, _later(x.turn_id), x.tools.definitions)
        for x in moments
    ]


def _later(turn_id: int) -> list[schema.Turn]:
    call_id, index = Turn.objects.values_list("call", "index").get(pk=turn_id)
    turns = Turn.objects.filter(call=call_id, index__gt=index, index__lt=INFERRED_INDEX)
    rows = turns.order_by("index").values("role", "text", "name", "arguments")[:TURNS_AFTER]
    return [schema.Turn.model_construct(**row) for row in rows]


def sources_of(prompt: str, examples: Sequence[Example]) -> Sources:
    turns = [turn for x in examples for turn in (*x.context.turns, *x.later)]
    texts = {turn.text for turn in turns} | {x.said for x in examples}
    texts |= {json.dumps(x.context.variables, ensure_ascii=False) for x in examples}
    texts |= {x.context.prompt for x in examples} - {prompt}
    pieces = [piece for text in texts for piece in personal.find(text)]
    names = [x.text.split() for x in pieces if x.kind == personal.DetailKind.NAME]
    passages = Counter(passage for x in examples for passage in x.context.passages)
    results = [turn for turn in turns if turn.role == schema.Role.TOOL]
    definitions = [*inferred_definitions(results), *(tool for x in examples for tool in x.tools)]
    tools = {tool["function"]["name"]: tool for tool in definitions}
    return Sources(
        prompt,
        passages=[passage for passage, _ in passages.most_common(MAX_PASSAGES)],
        corrections=[x.mistake.correction for x in examples if x.mistake.correction],
        private=frozenset({x.text for x in pieces} | {x for y in names for x in y if len(x) > 2}),
        tools="\n".join(_signature(tool["function"]) for tool in tools.values()),
        results=list(dict.fromkeys(turn.text for turn in results)),
        false_words=[example.mistake.sentence for example in examples],
    )


def _signature(function: Mapping[str, Any]) -> str:
    """In JSON, a tool's `name` beside the word "passenger" would be swapped as a person's."""
    parameters = function.get("parameters")
    arguments = parameters.get("properties") if isinstance(parameters, dict) else None
    listed = ", ".join(arguments) if isinstance(arguments, dict) else ""
    return " ".join(f"{function['name']}({listed}) {function.get('description') or ''}".split())


def findings_of(pattern: Pattern) -> list[Finding]:
    """Defects in the knowledge base that several of the pattern's turns touch, the most first."""
    touched = Finding.objects.filter(state__in=LIVE, turns__membership__pattern=pattern)
    counted = touched.annotate(shared=Count("turns")).filter(shared__gte=MIN_EXPLAINED)
    return list(counted.order_by("-shared")[:3])
