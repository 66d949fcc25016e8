"""One replay from end to end: test the judge, play the turns, and give a verdict or withhold it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from grounding.detector import NotJudged
from grounding.llm import Budget, BudgetSpent, Client, LlmError
from grounding.loading import family_of
from instructions.replays.answers import Answer, Judge
from instructions.replays.moments import Moment
from instructions.replays.player import Take, play
from instructions.replays.report import (
    CLEAN_MEASURES,
    FAILURES,
    HARMFUL,
    MIN_CLEAN,
    UNTESTED,
    Report,
    Result,
    Row,
    Verdict,
    fill,
    is_blind,
)
from instructions.replays.suite import Suite
from instructions.replays.trial import Answers, Measure, Pair, Trial

OTHER_JUDGE = "Choose another detector."


class NoVerdict(Exception):
    pass


@dataclass
class Replayer:
    agent: Client
    judge: Judge
    budget: Budget
    suite: Suite
    progress: Callable[[int, int, str], None] = lambda done, total, step: None
    report: Report = field(default_factory=Report)
    trial: Trial = field(default_factory=lambda: Trial([]))
    error: LlmError | None = None
    """The failure of the server or the budget that left it without a verdict."""

    def __post_init__(self) -> None:
        """Costs nothing, and leaves the expected cost in the report."""
        report, whole = self.report, self.suite
        report.model, report.detector = self.agent.server.model, self.judge.detector.name
        self._left = self.budget.tokens - self.budget.spent
        self.suite, self._tokens = whole.within(
            self._left, self.judge.prompts[1], llm_judges=family_of(report.detector) == "llm"
        )
        count = len(self.suite.mistakes)
        report.expected_cost = (
            f"About {self._tokens:,} tokens for a first pass over {count:,} known mistakes and "
            f"{len(self.suite.clean)} clean turns. Repeats add to that, up to the budget of "
            f"{self._left:,}."
        )
        if count < len(whole.mistakes):
            report.notes.append(
                f"The budget covers only each pattern's newest mistakes: {count:,} of "
                f"{len(whole.mistakes):,} in all. Raise MISSPOKE_LLM_BUDGET for the rest."
            )

    def run(self) -> Report:
        spent = self.budget.spent
        try:
            self._check_suite()
            self._compare(self._test_judge())
        except NoVerdict as error:
            self.report.reason = str(error)
        except LlmError as error:
            self.report.reason, self.error = str(error), error
        self.report.tokens = self.budget.spent - spent
        return self.report

    def telling_pairs(self) -> list[Pair]:
        """For each turn, a pair in which the new answer is worse, or else better, or else any."""

        def rank(pair: Pair) -> list[tuple[bool, bool]]:
            faults = ["wrong"] if pair.moment.mistake else CLEAN_MEASURES.values()
            outcomes = ((getattr(pair.old, x), getattr(pair.new, x)) for x in faults)
            return [(new > old, new < old) for old, new in outcomes]

        played = map(self.trial.pairs, [*self.suite.mistakes, *self.suite.clean])
        return [max(pairs, key=rank) for pairs in played if pairs]

    def _check_suite(self) -> None:
        if not self.suite.mistakes:
            raise NoVerdict(
                "There is no confirmed hallucination to replay, or to test the judge on. "
                "Review some turns first."
            )
        if not self.suite.clean:
            raise NoVerdict("There is no clean turn to replay, so harm could not be seen.")
        if self._tokens > self._left:
            raise BudgetSpent(
                f"The smallest replay needs about {self._tokens:,} tokens, and the budget has "
                f"{self._left:,}. Raise MISSPOKE_LLM_BUDGET."
            )

    def _test_judge(self) -> set[Moment]:
        """The known mistakes that it catches. It could not tell whether the others came back."""
        mistakes, name, caught = self.suite.mistakes, self.report.detector, set()
        for done, moment in enumerate(mistakes):
            self.progress(done, len(mistakes), "Testing the judge")
            if self.judge.catches(moment):
                caught.add(moment)
            self._check_budget()
        for key, moments in self.suite.patterns.items():
            self.report.patterns[key] = _row(moments, caught)
        self.report.overall[FAILURES] = overall = _row(mistakes, caught)
        if is_blind(overall):
            why = "".join(f" {reason}" for reason, _ in self.judge.failures.most_common(1))
            raise NoVerdict(
                f"The judge is blind: {name} catches {len(caught)} of the {len(mistakes)} "
                f"known mistakes.{why} {OTHER_JUDGE}"
            )
        clean = self.suite.clean[:MIN_CLEAN]
        if 2 * (accused := sum(map(self.judge.accuses, clean))) > len(clean):
            raise NoVerdict(f"{name} flags {accused} of {len(clean)} clean turns. {OTHER_JUDGE}")
        return caught

    def _compare(self, caught: set[Moment]) -> None:
        report, suite = self.report, self.suite
        groups = [(report.patterns[key], moments) for key, moments in suite.patterns.items()]
        groups.append((report.overall[FAILURES], suite.mistakes))
        rows = [(row, Measure([x for x in moments if x in caught])) for row, moments in groups]
        for name, fault in CLEAN_MEASURES.items():
            report.overall[name] = Row(turns=len(suite.clean))
            rows.append((report.overall[name], Measure(suite.clean, fault)))
        self.trial, interruption = Trial([measure for _, measure in rows]), None
        try:
            self.trial.run(self._answers, self.progress)
        except LlmError as error:
            interruption = LlmError(f"The replay was cut short. {error}")
        for row, measure in rows:
            fill(row, measure, self.trial)
        self._note_gaps()
        self._decide(interruption)

    def _answers(self, moments: Sequence[Moment], repeat: int) -> list[Answers | str]:
        """The recorded turn is no baseline: it was picked for being wrong, so any redo beats it."""
        prompts = self.judge.prompts
        takes = {(x, prompt): Take(x, prompt, repeat) for prompt in prompts for x in moments}
        play(self.agent, list(takes.values()))
        answers = {key: self.judge.answer(take) for key, take in takes.items()}
        self._check_budget()
        found: list[Answers | str] = []
        for moment in moments:
            match [answers[moment, prompt] for prompt in prompts]:
                case [NotJudged(reason), _] | [_, NotJudged(reason)]:
                    found.append(reason)
                case [Answer() as old, Answer() as new]:
                    found.append((old, new))
        return found

    def _check_budget(self) -> None:
        """A judge that is turned away says only that it could not judge."""
        if self.budget.refusal:
            raise self.budget.refusal

    def _note_gaps(self) -> None:
        self.report.left_out = self.trial.left_out.total()
        for reason, count in self.trial.left_out.most_common(3):
            self.report.notes.append(f"Pairs left out: {count}. {reason}")
        if waiting := sum(bool(pair.new.waits_for) for pair in self.telling_pairs()):
            self.report.notes.append(
                f"New answers that end in a tool call whose result no recording has: {waiting}. "
                "They count as not false."
            )

    def _decide(self, interruption: LlmError | None) -> None:
        report = self.report
        if any(row.result in HARMFUL for row in report.rows):
            report.verdict, report.reason = Verdict.FAIL, "The new prompt does harm."
            if any(row.result == Result.RETURNED for row in report.rows):
                report.reason = "The new prompt brings a mistake back."
            report.notes += [str(interruption)] if interruption else []
            return
        if interruption:
            raise interruption
        if any(row.result in UNTESTED for row in report.overall.values()):
            raise NoVerdict("Too few turns were answered and judged under both prompts.")
        untested = [key for key, row in report.patterns.items() if row.result in UNTESTED]
        if fixed := sorted(self.suite.fixed.intersection(untested)):
            raise NoVerdict(
                f"Pattern {fixed[0]} was fixed, and this replay could not tell if it is back. "
                "Choose another detector or model, or dismiss the pattern."
            )
        report.verdict = Verdict.PASS
        report.reason = "No known mistake came back, and no harm showed."
        if untested:
            report.reason += f" Groups of mistakes that could not be tested: {len(untested)}."


def _row(moments: Sequence[Moment], caught: set[Moment]) -> Row:
    row = Row(turns=len(moments), caught=len(caught.intersection(moments)))
    row.result = Result.BLIND if is_blind(row) else Result.NOT_REPLAYED
    return row
