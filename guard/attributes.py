"""Checks what an answer says that things have or are, against the tool results."""

from collections.abc import Iterable, Sequence

from grounding.detector import Case, Context, Judgement, NotJudged
from grounding.schema import Type
from grounding.text.language import OTHER_LANGUAGE, in_english, load_identifier
from grounding.text.words import stem_set
from grounding.yes_no.checker import YesNoFields, accusation, fields_of
from grounding.yes_no.stance import statements, takes_for_granted
from guard.tiers import CLEAN


class Attributes:
    """Yes-or-no fields are checked unasked. `vocabulary` adds things that a model may promise
    although no result mentions them, such as "sea view".
    """

    name = "attributes@1"
    threshold = 0.5

    def __init__(self, vocabulary: Iterable[str] = ()) -> None:
        self._vocabulary = {term: stem_set(term) for term in vocabulary if stem_set(term)}
        load_identifier()

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        return [self._judge(case) for case in cases]

    def _judge(self, case: Case) -> Judgement | NotJudged:
        if not in_english(case):
            return OTHER_LANGUAGE
        if contradiction := YesNoFields(case.context).contradiction(case.sentence):
            return contradiction
        for statement in statements(case.sentence):
            for term, stems in self._vocabulary.items():
                if takes_for_granted(statement, stems) and not _mentions(case.context, stems):
                    reason = f'No tool result mentions "{term}".'
                    return accusation(case.sentence, stems, Type.FABRICATION, reason)
        return CLEAN


def _mentions(context: Context, stems: frozenset[str]) -> bool:
    affirmed = (f"{key} {value}" for key, value in fields_of(context) if value)
    return any(stems <= stem_set(text) for text in (*context.prompt.splitlines(), *affirmed))
