"""Refits `local` straight from the stored reviews."""

from collections.abc import Iterator
from pathlib import Path

from backoffice.jobs.kinds import JobError, Progress
from grounding.cases import cases_of
from grounding.facts.evidence import Evidence
from grounding.local.model import Model, shipped
from grounding.local.signals import read_turn
from grounding.text.language import in_english
from grounding.text.sentences import split_sentences
from grounding.trained.card import LOCAL, Card
from training.datasets.lessons import lessons_of
from training.datasets.reviewed_turns import Review, reviews_for
from training.models import Run
from training.trainers.local import MIN_OF_A_CLASS, LabelledTurn, fit, report_on
from training.trainers.plan import LocalPlan

MAX_TURNS = 20_000
"""The latest. More would take long, and teach a linear model little."""


def refit(run: Run, folder: Path, progress: Progress) -> None:
    turns = list(_labelled(reviews_for(run, MAX_TURNS, progress)))
    false = sum(turn.false for turn in turns)
    if min(false, len(turns) - false) < MIN_OF_A_CLASS or len({t.group for t in turns}) < 2:
        raise JobError(
            f"Training needs at least {MIN_OF_A_CLASS} false and {MIN_OF_A_CLASS} clean turns, in "
            f"English, with their evidence, from several conversations. There are {false:,} false "
            f"and {len(turns) - false:,} clean: review more turns."
        )
    progress(len(turns), len(turns), "Fitting")
    fitted = fit(turns, shipped(), LocalPlan(**run.plan).false_alarms)
    run.report = report_on(fitted)
    write(fitted.model, folder)


def write(model: Model, folder: Path) -> None:
    model.write(folder)
    name = f"{LOCAL}@{model.digest}"
    Card(name=name, method=LOCAL, base_model=LOCAL, threshold=model.threshold).write(folder)


def _labelled(reviews: Iterator[Review]) -> Iterator[LabelledTurn]:
    """Without the turns that the detector would decline to judge."""
    for group, turn in reviews:
        cases = cases_of(turn.context, turn.text)
        if not cases or not all(map(in_english, cases)) or Evidence(turn.context).gap:
            continue
        lessons = lessons_of(turn.text, split_sentences(turn.text), turn.label, None)
        marked = [lesson.chunk for lesson in lessons if lesson.target.hallucination]
        yield LabelledTurn(read_turn(cases), bool(turn.label), group, marked, turn.weight)
