"""Do the rates stay true when reviewers err and the traffic is messy?

The month and its reviewers are simulated. The write path, the draw, the second looks and the rates
are the product's own, on a throwaway embedded database. Each run has another seed for the queue.
"""

import argparse
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

import django

if __name__ == "__main__":
    home = tempfile.TemporaryDirectory()
    os.environ |= {"MISSPOKE_HOME": home.name, "DJANGO_SETTINGS_MODULE": "misspoke.settings"}
    os.environ.pop("DATABASE_URL", None)
    django.setup()

from django.db import transaction

from benchmarks.coverage import Runs
from detection_logs.models import Installation, Label, Source, Turn
from detection_logs.privacy.erasure import remove_text
from detection_logs.write_path import write_raw
from grounding.text.spans import overlap
from misspoke.database import prepare_database
from misspoke.demo.reviews import review_all
from qa.models import Serving
from qa.queue.draw import draw
from qa.rates.report import RatesReport, measure
from qa.rates.slices import Slice

Json = dict[str, Any]

SENTENCES = ["Your plan costs $40.", "It renews in May."]
TEXT, WORDS = " ".join(SENTENCES), ["$40", "May"]
PLACES = [(TEXT.index(words), TEXT.index(words) + len(words)) for words in WORDS]
DAYS, TURNS_A_CALL = 30, 2
PREVALENCE, RECALL, FALSE_ALARMS = 0.045, 0.78, 0.0025
FIRST_DAY = datetime(2026, 11, 1, 12, tzinfo=UTC)
REVIEWERS = ["simulated-1", "simulated-2", "simulated-3"]
SHOWN = ("missed", "false_positive_rate", "heard_uncorrected", "all_turns")


@dataclass(frozen=True)
class Mess:
    erring: bool = False
    """First looks miss 25% and falsely mark 1%. Second looks are 98% right."""
    misplaced: bool = False
    """One flag in twenty on a false turn is on its true sentence."""
    timeouts: bool = False
    """The detector fails to judge a tenth of the sentences."""
    unchecked: bool = False
    """It never sees 15% of the calls, which hallucinate twice as often."""
    shadow: bool = False
    """Half way, a poor detector judges the reviewed turns."""
    retention: bool = False
    """Three bad days expire before the draw, and three more when half the reviews are done."""
    late: bool = False
    """The verdicts of a tenth of the calls come when half the reviews are done."""


@dataclass(frozen=True)
class Truth:
    false: int | None
    """Which sentence."""
    flagged: int | None
    outcome: str
    checked: bool


class Month:
    def __init__(self, mess: Mess, turns: int, random: Random) -> None:
        self.mess, self.random = mess, random
        self.truth: dict[tuple[str, int], Truth] = {}
        self.late: list[Json] = []
        self.by_day: list[list[str]] = [[] for _ in range(DAYS)]
        calls = [self._call(number) for number in range(turns // TURNS_A_CALL)]
        for start in range(0, len(calls), 200):
            _store(calls[start : start + 200])
        if mess.retention:
            remove_text([key for day in self.by_day[:3] for key in day], expired=True)

    def review(self, reviews: int) -> RatesReport:
        draw(reviews // 2)
        review_all(self._look, REVIEWERS)
        _store(self.late)
        if self.mess.retention:
            remove_text([key for day in self.by_day[3:6] for key in day], expired=True)
        if self.mess.shadow:
            reviewed = Turn.objects.filter(final_label__isnull=False, call__erased_at=None)
            rows = reviewed.order_by("pk").values_list("call__key", "index")
            poor = {"detector": "poor@1", "shadow": True}
            _store(
                [
                    {"call": key, "turn": at, "hallucination": self._chance(0.3), **poor}
                    for key, at in rows
                ]
            )
        draw(reviews - reviews // 2)
        review_all(self._look, REVIEWERS)
        return measure(Slice())

    def true_rates(self) -> dict[str, float]:
        """Turns that expired before the draw are left out, as the product says they are."""
        gone = {key for day in self.by_day[:3] for key in day} if self.mess.retention else set()
        turns = [truth for (key, _), truth in self.truth.items() if key not in gone]
        checked = [turn for turn in turns if turn.checked]

        def heard(turns: list[Truth]) -> float:
            false = [turn for turn in turns if turn.false is not None]
            return sum(t.flagged != t.false or t.outcome == "passed" for t in false) / len(turns)

        clean = [turn for turn in checked if turn.false is None]
        return {
            "missed": sum(t.false not in (None, t.flagged) for t in checked) / len(checked),
            "false_positive_rate": sum(turn.flagged is not None for turn in clean) / len(clean),
            "heard_uncorrected": heard(checked),
            "all_turns": heard(turns),
        }

    def _chance(self, share: float) -> bool:
        return self.random.random() < share

    def _call(self, number: int) -> Json:
        key, day, mess = f"call-{number}", number % DAYS, self.mess
        self.by_day[day].append(key)
        checked, late = not (mess.unchecked and self._chance(0.15)), mess.late and self._chance(0.1)
        prevalence = PREVALENCE * (1 if checked else 2) * (2 if mess.retention and day < 6 else 1)
        turns = []
        for index in range(TURNS_A_CALL):
            false = self.random.randrange(2) if self._chance(prevalence) else None
            verdicts = list(self._verdicts(false)) if checked else []
            flag = next((each for each in verdicts if each["hallucination"]), {})
            self.truth[key, index] = Truth(
                false, flag.get("chunk"), flag.get("outcome", ""), checked
            )
            self.late += [each | {"call": key, "turn": index} for each in verdicts if late]
            turns.append({"role": "agent", "text": TEXT, "verdicts": [] if late else verdicts})
        started_at = FIRST_DAY + timedelta(days=day)
        return {"id": key, "agent": "simulated", "started_at": started_at, "turns": turns}

    def _verdicts(self, false: int | None) -> Iterator[Json]:
        flagged = None
        if false is None and self._chance(FALSE_ALARMS):
            flagged = self.random.randrange(2)
        elif false is not None and self._chance(RECALL):
            flagged = 1 - false if self.mess.misplaced and self._chance(0.05) else false
        judged = [n for n in range(2) if not (self.mess.timeouts and self._chance(0.1))]
        if not judged:  # As the guard reports a turn that it could not judge at all.
            yield {"detector": "judge@1", "hallucination": False}
        for chunk in judged:
            score = self.random.betavariate(*((3, 2) if chunk == false else (2, 3)))
            verdict = {"detector": "judge@1", "chunk": chunk, "text": SENTENCES[chunk]}
            verdict |= {"hallucination": chunk == flagged, "severity": round(score, 3)}
            if chunk == flagged:
                outcome = self.random.choices(["blocked", "corrected", "passed"], [5, 3, 2])[0]
                verdict |= {"span": WORDS[chunk], "outcome": outcome}
            yield verdict

    def _look(self, serving: Serving) -> Json:
        false, erring = (
            self.truth[serving.turn.call.key, serving.turn.index].false,
            self.mess.erring,
        )
        if serving.marked:  # A second look reads the marked words, and no others.
            marked = [n for n in range(2) if any(overlap(PLACES[n], m) for m in serving.marked)]
            found = false if false in marked else None
            if erring and self._chance(0.02):
                found = marked[0] if found is None else None
        elif false is None:
            found = self.random.randrange(2) if erring and self._chance(0.01) else None
        else:
            found = None if erring and self._chance(0.25) else false
        return {"hallucination": found is not None, "span": "" if found is None else WORDS[found]}


def _store(items: list[Json]) -> None:
    if errors := write_raw(items, sender="simulation").errors:
        raise SystemExit(errors[0])


def simulate(mess: Mess, turns: int, reviews: int, repeats: int) -> Runs:
    """Leaves the database as it was."""
    runs = Runs()
    with transaction.atomic():
        month = Month(mess, turns, Random(0))
        truth = month.true_rates()
        for seed in range(repeats):
            with transaction.atomic():
                Installation.objects.update_or_create(pk=1, defaults={"seed": seed})
                report = month.review(reviews)
                looks = Counter(Label.objects.values_list("source", flat=True))
                transaction.set_rollback(True)
            runs.add(vars(report.rates) | {"all_turns": report.all_turns.heard_uncorrected}, truth)
            runs.first_looks += looks.pop(Source.QUEUE)
            runs.further_looks += looks.total()
        transaction.set_rollback(True)
    return runs


def main() -> None:
    names = [each.name for each in fields(Mess)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--turns", type=int, default=40_000)
    parser.add_argument("--reviews", type=int, default=2_000)
    parser.add_argument("--only", nargs="*", choices=[*names, "all"], default=[*names, "all"])
    options = parser.parse_args()
    prepare_database()
    for name in options.only:
        mess = Mess(**dict.fromkeys(names if name == "all" else [name], True))
        runs = simulate(mess, options.turns, options.reviews, options.repeats)
        print(
            f"{name}: {runs.more_reviews:.1%} more looks",
            *map(runs.line, SHOWN),
            sep="\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
