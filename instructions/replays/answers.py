"""What a detector makes of a recorded turn, and of the answers that a replay gave."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from grounding.cases import cases_of
from grounding.detector import Case, Detector, Judgement, NotJudged
from grounding.facts import extract
from grounding.text.assertions import asserted, is_tentative
from grounding.text.sentences import split_sentences
from grounding.text.words import stem_set
from instructions.replays.moments import Moment
from instructions.replays.player import Take

SAME_WORDS = 0.6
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
class Answer:
    text: str
    wrong: bool
    refuses: bool
    hedges: bool
    span: str = ""
    reason: str = ""
    tools: Sequence[str] = ()
    waits_for: str = ""


@dataclass(frozen=True)
class Judge:
    detector: Detector
    prompts: tuple[str, str]
    """The old and the new. Either may state a falsehood, and so make it look true."""
    failures: Counter[str] = field(default_factory=Counter)
    """Why sentences were not judged."""

    def catches(self, moment: Moment) -> bool:
        """Whether it flags the recorded mistake, on the false words if they are known."""
        for prompt in dict.fromkeys(self.prompts):
            cases = cases_of(moment.under(prompt), moment.said)
            marked = [case for case in cases if _overlaps(case.sentence, moment.mistake)]
            if isinstance(self._flag(marked if moment.is_marked and marked else cases), Judgement):
                return True
        return False

    def accuses(self, clean: Moment) -> bool:
        return isinstance(self._flag(cases_of(clean.context, clean.said)), Judgement)

    def answer(self, take: Take) -> Answer | NotJudged:
        """By its own prompt, which may change a fact. A known mistake is false by either."""
        if take.failure:
            return NotJudged(take.failure)
        flag = self._flag(cases_of(take.context(take.prompt), take.text))
        for other in set(self.prompts) - {take.prompt}:
            if take.moment.mistake and not isinstance(flag, Judgement):
                cases = cases_of(take.context(other), take.text)
                flag = self._flag([x for x in cases if _repeats(x.sentence, take.moment)]) or flag
        if isinstance(flag, NotJudged):
            return flag
        if take.waits_for and not (flag or take.moment.mistake):
            return NotJudged("The agent called a tool, and no recording has the result.")
        text = take.text.replace("’", "'")
        # A stock answer ("Please visit our website") refuses too, whatever its words.
        is_stock = not stem_set(claims_of(text)) & stem_set(take.moment.said)
        return Answer(
            take.text,
            wrong=bool(flag),
            refuses=is_stock or bool(REFUSAL.search(text)),
            hedges=bool(HEDGE.search(text)),
            span=flag.span if flag else "",
            reason=flag.reason if flag else "",
            tools=[turn.name for turn in take.results],
            waits_for=take.waits_for,
        )

    def _flag(self, cases: Sequence[Case]) -> Judgement | NotJudged | None:
        """A flag, or else why a sentence was not judged, or else None for clean."""
        results = self.detector.judge(cases) if cases else []
        judged = (each for each in results if isinstance(each, Judgement))
        flags = [each for each in judged if each.is_flag(self.detector.threshold)]
        failures = [each for each in results if isinstance(each, NotJudged)]
        self.failures.update(each.reason for each in failures)
        return flags[0] if flags else failures[0] if failures else None


def _overlaps(sentence: str, words: str) -> bool:
    return words in sentence or sentence in words


def _repeats(sentence: str, moment: Moment) -> bool:
    if facts := set(extract(moment.mistake)):
        return not facts.isdisjoint(extract(sentence))
    words = stem_set(moment.mistake)
    return len(words & stem_set(sentence)) >= SAME_WORDS * len(words)


def claims_of(text: str) -> str:
    claims = (asserted(each.text) for each in split_sentences(text))
    return " ".join(claim for claim in claims if claim and not is_tentative(claim))
