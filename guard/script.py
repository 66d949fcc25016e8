"""The record of one agent turn: every sentence, its judgement, and how much of it was heard."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from rapidfuzz import fuzz

from grounding.detector import Judgement
from grounding.schema import Outcome, Role, Turn, Verdict


class Source(Enum):
    MODEL = auto()
    APOLOGY = auto()
    FALLBACK = auto()


@dataclass(eq=False)
class Line:
    text: str
    draft: int
    """0 for the model's first answer, then the number of the repair."""
    source: Source = Source.MODEL
    start: int = 0
    """Its position in speech."""
    kept: int = 0
    """How many of its characters were queued and not dropped."""
    judgement: Judgement | None = None
    flagged: bool = False
    latency_ms: int | None = None
    repair: int | None = None
    """The draft that was asked to put it right."""

    @property
    def whole(self) -> bool:
        return self.kept == len(self.text)

    @property
    def span(self) -> str:
        """The false words. A detector that quotes none, or misquotes, accuses the sentence."""
        span = self.judgement.span.strip() if self.judgement else ""
        return span if span and span in self.text else self.text

    @property
    def false_from(self) -> int:
        """The start of the word in which the span begins: "5" is not the 5 of "$250"."""
        alone = whole_words(self.span).search(self.text)
        start = alone.start() if alone else self.text.index(self.span)
        return self.text.rfind(" ", 0, start) + 1

    def heard(self, played: int) -> str:
        return self.text[: max(0, min(self.kept, played - self.start))]


@dataclass
class Script:
    detector: str
    threshold: float
    lines: list[Line] = field(default_factory=list)

    def standing(self) -> list[Line]:
        """The lines that have been played, or will be, in whole or in part."""
        return [line for line in self.lines if line.kept]

    def unfinished(self) -> Line | None:
        """The line that speech breaks off in, which a repair has to finish."""
        last = next((line for line in reversed(self.lines) if line.kept), None)
        return last if last and not last.whole else None

    def lead_in(self) -> str:
        return " ".join(
            line.text
            for line in self.lines
            if line.whole and not line.flagged and line.source is Source.MODEL
        )

    def faults(self) -> list[Line]:
        """The flagged lines that nothing standing puts right."""
        return [
            line
            for line in self.lines
            if line.flagged and not ((mend := self._mend(line)) and mend.whole)
        ]

    def outcome(self, line: Line, played: int) -> Outcome:
        if len(line.heard(played)) <= line.false_from:
            return Outcome.BLOCKED
        mend = self._mend(line)
        return Outcome.CORRECTED if mend and mend.heard(played) == mend.text else Outcome.PASSED

    def heard(self, played: int) -> str:
        return " ".join(filter(None, (line.heard(played).strip() for line in self.lines)))

    def history(self, played: int) -> str:
        """What was heard, less what was taken back.

        A falsehood stays if the caller cut its correction off: they may be answering it.
        """
        outcomes = {line: self.outcome(line, played) for line in self.lines if line.flagged}
        if Outcome.PASSED in outcomes.values():
            return self.heard(played)
        heard = [line for line in self.lines if line.heard(played)]
        return " ".join(
            line.heard(played).strip()
            for line in heard
            if line.source is not Source.APOLOGY
            and outcomes.get(line) is not Outcome.CORRECTED
            and (line.whole or line is heard[-1])
        )

    def turn(self, played: int, heard: str) -> Turn:
        """The turn as the service stores it: the first draft, and what the guard made of it."""
        first = [line for line in self.lines if line.draft == 0 and line.source is Source.MODEL]
        lines = first + [line for line in self.lines if line.draft and line.flagged]
        flagged = any(line.flagged for line in lines)
        # A sentence that was not judged was not stopped either, so its turn counts as checked.
        verdicts = [
            self._verdict(chunk, line, line.judgement, played)
            if line.judgement
            else self._no_flag(chunk, line)
            for chunk, line in enumerate(lines)
            if line.judgement or not flagged
        ]
        text = " ".join(line.text for line in first)
        differs = heard.split() != text.split()
        return Turn(role=Role.AGENT, text=text, heard=heard if differs else None, verdicts=verdicts)

    def _mend(self, fault: Line) -> Line | None:
        """The sentence of the fault's repair that takes its place, unless that is false too."""
        mend = max(
            (
                line
                for line in self.lines
                if line.draft == fault.repair and line.source is not Source.APOLOGY
            ),
            key=lambda line: fuzz.ratio(line.text, fault.text),
            default=None,
        )
        return None if mend is None or mend.flagged else mend

    def _verdict(self, chunk: int, line: Line, judgement: Judgement, played: int) -> Verdict:
        mend = self._mend(line)
        return Verdict(
            detector=self.detector,
            chunk=chunk,
            text=line.text,
            hallucination=judgement.hallucination,
            severity=judgement.severity,
            threshold=self.threshold,
            span=judgement.span if judgement.span in line.text else "",
            type=judgement.type,
            claim=judgement.claim,
            reason=judgement.reason,
            outcome=self.outcome(line, played) if judgement.hallucination else None,
            correction=mend.text if mend and mend.source is Source.MODEL else "",
            latency_ms=line.latency_ms,
        )

    def _no_flag(self, chunk: int, line: Line) -> Verdict:
        """It has no severity, so that nothing takes it for a sentence that was found true."""
        return Verdict(
            detector=self.detector,
            chunk=chunk,
            text=line.text,
            hallucination=False,
            threshold=self.threshold,
            reason="Not judged.",
        )


def whole_words(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")
