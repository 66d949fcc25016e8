"""Runs the simulated days through the product: ingest, draw, review and alerts."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from functools import partial

from django.utils import timezone

from backoffice.jobs.kinds import Progress
from backoffice.jobs.runner import run_now
from dashboards.alerts import rules
from dashboards.alerts.monitor import watch
from dashboards.models import SimulatedTruth
from detection_logs.models import Agent, Turn
from detection_logs.write_path import write
from grounding.schema import Call
from misspoke.demo.reviews import dispute, review_all
from misspoke.demo.simulation import SCRIPTS, Simulation
from misspoke.demo.training import learn_from_reviews
from qa.models import Serving

DAYS = 60
DAYS_BETWEEN_DRAWS = 6
REVIEWS_A_DRAW = 240
LEFT_TO_REVIEW = 45
DISPUTES, DISPUTED_AGENT = 3, "hotel"
REVIEWERS = [f"simulated-reviewer-{number}" for number in (1, 2, 3)]
BY = "demo"


def play(progress: Progress) -> None:
    simulation = Simulation()
    for script in SCRIPTS:
        Agent.objects.create(name=script.agent, guidelines=script.guidelines)
    first_day = timezone.localdate() - timedelta(days=DAYS)
    for number in range(DAYS):
        progress(number, DAYS, "Simulating days")
        day = first_day + timedelta(days=number)
        write([Call.model_validate(call) for call in simulation.calls(number, day)])
        if (number + 1) % DAYS_BETWEEN_DRAWS == 0:
            run_now("draw", by=BY, reviews=REVIEWS_A_DRAW)
            review_all(partial(simulation.label, at=_at(day, 20)), REVIEWERS)
        if number >= DAYS - DAYS_BETWEEN_DRAWS:
            watch(rules.DAILY, min(_at(day + timedelta(days=1), 6), timezone.now()))
    progress(DAYS, DAYS, "Learning from the reviews")
    learn_from_reviews(partial(simulation.label, at=_at(day, 22)), REVIEWERS, BY)
    dispute(DISPUTES, DISPUTED_AGENT)
    # Otherwise they would count as colleagues, and second looks would wait for them.
    Serving.objects.update(at=_at(first_day, 20))
    run_now("rates", by=BY)
    run_now("alerts", by=BY)
    run_now("draw", by=BY, reviews=LEFT_TO_REVIEW)
    _record_truth(simulation)


def _at(day: date, hour: int) -> datetime:
    return timezone.make_aware(datetime.combine(day, time(hour)))


def _record_truth(simulation: Simulation) -> None:
    cell = ("agent_id", "day", "prompt_id", "detector_id", "state")
    turns = Turn.objects.filter(day__isnull=False).values_list("call__key", "index", *cell)
    counts = Counter(row[2:] for row in turns if row[:2] in simulation.truth)
    SimulatedTruth.objects.bulk_create(
        SimulatedTruth(**dict(zip(cell, where, strict=True)), count=count)
        for where, count in counts.items()
    )
