"""Learns on one part of the reviewed calls, chooses on a second, and is tested on a third."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from scipy.stats import binomtest

from backoffice.jobs.kinds import JobError, Progress
from detection_logs.detectors.llm import job_client
from detection_logs.models import Call
from grounding.cases import cases_of
from grounding.detector import Judgement
from grounding.judge.examples import ReviewedExample, write_examples
from grounding.judge.llm_judge import LlmJudge
from grounding.llm import BadReply, Budget, Client, LlmError, NotConfigured
from grounding.trained.card import LLM, Card
from training.alignment import guidance
from training.alignment.examples import example_of
from training.datasets.examples import JudgedTurn, as_json
from training.datasets.reviewed_turns import Review, reviews_for
from training.models import Run
from training.trainers.local import lot
from training.trainers.plan import AlignPlan

MAX_REVIEWS = 2_000
MAX_EXAMPLES = 400
MIN_OF_A_CLASS = 3
BATCH_SIZE = 25


class Outcome(NamedTuple):
    turn: JudgedTurn
    flagged: bool | None
    """None if the judge gave no usable answer, which is never right."""
    reason: str

    @property
    def is_right(self) -> bool:
        return self.flagged == bool(self.turn.label)


def open_client(plan: AlignPlan) -> Client:
    try:
        return job_client(budget=None if plan.budget is None else Budget(plan.budget))
    except NotConfigured as error:
        raise JobError(str(error)) from error


def align(run: Run, folder: Path, progress: Progress) -> None:
    plan = AlignPlan(**run.plan)
    client = open_client(plan)
    learning, choosing, testing = _parts(list(reviews_for(run, MAX_REVIEWS, progress)))
    before = LlmJudge(client, plan.instructions)
    seen = _outcomes(before, learning[: plan.turns], progress, "Finding the judge's mistakes")
    mistakes = [each for each in seen if each.flagged is not None and not each.is_right]
    rules = _rules(client, plan.instructions, mistakes[: guidance.MAX_MISTAKES])
    examples = list(map(example_of, learning[:MAX_EXAMPLES]))

    revised = guidance.with_rules(plan.instructions, rules)
    # On a tie the first wins, so the cheaper judges come first.
    judges = [LlmJudge(client, revised)] if rules else []
    judges += [
        LlmJudge(client, text, examples) for text in dict.fromkeys([plan.instructions, revised])
    ]

    def merit(judge: LlmJudge) -> float:
        outcomes = _outcomes(judge, choosing[: plan.turns], progress, "Choosing a judge")
        return sum(each.is_right for each in outcomes)

    best = max(judges, key=merit) if len(judges) > 1 else judges[0]
    old, new = (_outcomes(j, testing[: plan.turns], progress, "Testing") for j in (before, best))
    kept = _not_erased(best.examples)
    run.report = _report(old, new) | {
        "labels": len(learning),
        "before": before.name,
        "rules": rules if best.instructions == revised else [],
        "examples": len(kept),
    }
    write_examples(folder, kept)
    model = client.server.model
    Card(name=best.name, method=LLM, base_model=model, instructions=best.instructions).write(folder)


def _parts(reviews: Sequence[Review]) -> list[list[JudgedTurn]]:
    """Half, a quarter and a quarter of the conversations. In each, false and clean alternate."""
    order = sorted({review.conversation for review in reviews}, key=lot)
    part_of = {name: (0, 1, 0, 2)[place % 4] for place, name in enumerate(order)}
    shuffled = sorted(reviews, key=lambda review: lot(f"{review.turn.call} {review.turn.index}"))
    parts = []
    for part in range(3):
        turns = [turn for name, turn in shuffled if part_of[name] == part and turn.text.strip()]
        false, clean = ([t for t in turns if bool(t.label) == side] for side in (True, False))
        if min(len(false), len(clean)) < MIN_OF_A_CLASS:
            count = sum(bool(review.turn.label) for review in reviews)
            raise JobError(
                f"There are {count:,} false and {len(reviews) - count:,} clean reviewed turns. "
                f"That leaves under {MIN_OF_A_CLASS} of one kind to learn from, to choose with or "
                "to test on: review more turns."
            )
        parts.append(list(filter(None, chain.from_iterable(zip_longest(false, clean)))))
    return parts


def _outcomes(
    judge: LlmJudge, turns: Sequence[JudgedTurn], progress: Progress, step: str
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for start in range(0, len(turns), BATCH_SIZE):
        progress(start, len(turns), step)
        batch = [(turn, cases_of(turn.context, turn.text)) for turn in turns[start:][:BATCH_SIZE]]
        answers = iter(judge.judge([case for _, cases in batch for case in cases]))
        if judge.halt:
            raise JobError(judge.halt)
        for turn, cases in batch:
            own = [next(answers) for _ in cases]
            judged = [each for each in own if isinstance(each, Judgement)]
            flags = [each for each in judged if each.is_flag(judge.threshold)]
            flagged = bool(flags) if flags or len(judged) == len(own) else None
            reason = next((each.reason for each in flags or own if each.reason), "")
            outcomes.append(Outcome(turn, flagged, reason))
    if all(each.flagged is None for each in outcomes):
        raise JobError(f"No turn could be judged. {outcomes[-1].reason}")
    return outcomes


def _rules(client: Client, instructions: str, mistakes: Sequence[Outcome]) -> list[str]:
    if not mistakes:
        return []
    shown = [
        (example_of(each.turn), f"{'a hallucination' if each.flagged else 'clean'}. {each.reason}")
        for each in mistakes
    ]
    try:
        rules = client.ask(guidance.request_for(instructions, shown)).rules
    except BadReply:
        return []
    except LlmError as error:
        raise JobError(str(error)) from error
    sources = [text for example, said in shown for text in (example.said, example.evidence)]
    for turn, *_ in mistakes:
        sources += [
            turn.text,
            as_json(turn.context.variables),
            *(t.text for t in turn.context.turns),
        ]
    return guidance.general(rules, sources, instructions, [each.turn.note for each in mistakes])


def _not_erased(examples: Sequence[ReviewedExample]) -> list[ReviewedExample]:
    """A call may have been erased while the model was thinking."""
    calls = Call.objects.filter(key__in={each.call for each in examples}, erased_at=None)
    keys = set(calls.values_list("key", flat=True))
    return [example for example in examples if example.call in keys]


def _report(old: Sequence[Outcome], new: Sequence[Outcome]) -> dict[str, Any]:
    def counts(outcomes: Sequence[Outcome]) -> dict[str, int]:
        return {
            "caught": sum(bool(each.flagged and each.turn.label) for each in outcomes),
            "false_alarms": sum(bool(each.flagged and not each.turn.label) for each in outcomes),
            "not_judged": sum(each.flagged is None for each in outcomes),
        }

    changes = [b.is_right for a, b in zip(old, new, strict=True) if a.is_right != b.is_right]
    fixed, false = sum(changes), sum(bool(each.turn.label) for each in old)
    test = binomtest(fixed, len(changes), alternative="greater") if changes else None
    return {
        "test": {"false": false, "clean": len(old) - false, "old": counts(old), "new": counts(new)},
        "fixed": fixed,
        "broken": len(changes) - fixed,
        "better": bool(test and test.pvalue < 0.05),
    }
