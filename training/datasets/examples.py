"""A turn's lessons become examples: with stand-ins, and as the detector would be shown them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from detection_logs.flags import Flag
from grounding.cases import MAX_LEAD_IN
from grounding.detector import Case, Context, Judgement
from grounding.judge import render_input
from grounding.judge.context_window import GAP
from grounding.llm.request import Message
from grounding.personal import StandIns, find
from grounding.schema import Role
from grounding.text.sentences import Sentence, split_sentences
from grounding.text.words import stem_set
from training.datasets.lessons import Lesson, Marks, lessons_from_flags, lessons_of
from training.datasets.recipe import Format, LeftOut, Recipe


@dataclass(frozen=True, slots=True)
class JudgedTurn:
    call: str
    index: int
    context: Context
    text: str
    label: Marks | None
    """None if the turn is clean, or unreviewed."""
    flags: Sequence[Flag] | None
    """None if no detector checked the turn."""
    reviewed: bool = True
    correction: str = ""
    weight: float = 0.0
    note: str = ""


@dataclass(frozen=True, slots=True)
class Example:
    turn: JudgedTurn
    case: Case
    lesson: Lesson
    messages: list[Message]
    shortened: bool


def examples_of(turn: JudgedTurn, recipe: Recipe, left_out: Counter[LeftOut]) -> Iterator[Example]:
    sentences = split_sentences(turn.text)
    if recipe.whole_turns and sentences:
        start, end = sentences[0].start, sentences[-1].end
        sentences = [Sentence(turn.text[start:end], start, end)]
    if not (lessons := _lessons(turn, sentences, recipe, left_out)):
        return
    disguise = Disguise(turn)
    for lesson in lessons:
        case = disguise.case(sentences[lesson.chunk])
        if not (disguised := disguise.lesson(lesson, case.sentence)):
            left_out[LeftOut.SPAN_LOST] += 1
        elif recipe.format == Format.RAW:
            yield Example(turn, case, disguised, [], shortened=False)
        else:
            messages = render_input(
                case, instructions=recipe.instructions, max_characters=recipe.max_characters
            )
            record = messages[-1]["content"]
            shortened = GAP in record
            if len(case.sentence) > recipe.max_characters // 2 or (
                shortened and not _keeps_evidence(case, disguise.text(turn.correction), record)
            ):
                left_out[LeftOut.TOO_LONG] += 1
            else:
                yield Example(turn, case, disguised, messages, shortened)


def _lessons(
    turn: JudgedTurn, sentences: Sequence[Sentence], recipe: Recipe, left_out: Counter[LeftOut]
) -> list[Lesson]:
    if turn.reviewed:
        lessons = lessons_of(turn.text, sentences, turn.label, turn.flags)
    else:
        lessons = lessons_from_flags(turn.text, sentences, turn.flags or ())
    if not lessons:
        left_out[LeftOut.UNPLACED if sentences else LeftOut.EMPTY] += 1
        return []
    left_out[LeftOut.UNCERTAIN] += len(sentences) - len(lessons)
    if recipe.format != Format.DPO:
        return lessons
    mistakes = [lesson for lesson in lessons if lesson.mistake]
    left_out[LeftOut.NO_MISTAKE] += len(lessons) - len(mistakes)
    return mistakes


def _keeps_evidence(case: Case, correction: str, record: str) -> bool:
    """Whether each word of the sentence or its correction that the sources hold is still shown."""
    context = case.context
    sources = [context.prompt, as_json(context.variables), *context.passages]
    sources += [turn.text for turn in context.turns if turn.role != Role.AGENT]
    wanted = stem_set(f"{case.sentence} {correction}")
    evidence = frozenset().union(*(wanted & stem_set(source) for source in sources))
    shown = record.rpartition("<turn_so_far>" if case.lead_in else "<sentence>")[0]
    return evidence <= stem_set.__wrapped__(shown)


def as_json(value: Any) -> str:
    if value is None or value == {}:
        return ""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


class Disguise:
    """One turn and its context, with the same stand-ins throughout."""

    def __init__(self, turn: JudgedTurn) -> None:
        context, self._said = turn.context, turn.text
        texts = [context.prompt, as_json(context.variables), *context.passages]
        for earlier in context.turns:
            texts += [as_json(earlier.arguments), earlier.text]
        texts = [text for text in (*texts, turn.text, turn.note) if text]
        self._stand_ins = StandIns(texts) if any(map(find, texts)) else None
        self._context = self._disguised(context) if self._stand_ins else context

    def text(self, text: str, within: str | None = None) -> str:
        return self._stand_ins.apply(text, within) if self._stand_ins and text else text

    def case(self, sentence: Sentence) -> Case:
        lead_in = self._said[max(0, sentence.start - MAX_LEAD_IN) : sentence.start].strip()
        return Case(
            self._context, self.text(sentence.text, self._said), self.text(lead_in, self._said)
        )

    def lesson(self, lesson: Lesson, sentence: str) -> Lesson | None:
        if not self._stand_ins:
            return lesson
        target, mistake = self._quoting(lesson.target), lesson.mistake
        mistake = mistake and self._quoting(mistake)
        spans = tuple(self.text(span, self._said) for span in lesson.spans)
        if not all(span in sentence for span in (*spans, target.span, (mistake or target).span)):
            return None
        return Lesson(lesson.chunk, target, mistake, spans)

    def _quoting(self, said: Judgement) -> Judgement:
        return replace(said, span=self.text(said.span, self._said), reason=self.text(said.reason))

    def _disguised(self, context: Context) -> Context:
        turns = []
        for turn in context.turns:
            new = {"text": self.text(turn.text), "arguments": self._value(turn.arguments)}
            same = (new["text"], new["arguments"]) == (turn.text, turn.arguments)
            turns.append(turn if same else turn.model_copy(update=new))
        return Context(
            context.started_at,
            self.text(context.prompt),
            self._value(context.variables),
            turns,
            [self.text(passage) for passage in context.passages],
        )

    def _value(self, value: Any) -> Any:
        """As JSON, since a key often tells that its value is personal."""
        written = as_json(value)
        disguised = self.text(written)
        return value if disguised == written else json.loads(disguised)
