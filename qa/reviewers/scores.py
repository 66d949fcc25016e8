"""How each reviewer does. A turn counts once for them, however often they labelled it."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from detection_logs.models import Label, Source
from qa.final_labels.rules import BLIND, Look, looks_of
from qa.models import FinalLabel, Serving
from qa.rates.slices import Slice
from qa.stats.intervals import exact_share

DECIDING = (Source.SECOND, Source.RULING)
MAX_WRONG_ON_KNOWN = 0.1
MAX_OVERTURNED = 0.05
"""That is about what comes of overlooking a quarter of all hallucinations."""


@dataclass
class Score:
    """Each list has one entry for a turn."""

    answers: list[bool | None] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    agreed: list[bool] = field(default_factory=list)
    """With each colleague who also looked blind."""
    overturned: list[bool] = field(default_factory=list)
    """By a second look or a ruling."""
    known_first: list[bool] = field(default_factory=list)
    known_second: list[bool] = field(default_factory=list)
    """Whether they were right on a known answer, served as that kind of look."""

    @property
    def concern(self) -> str:
        """Why a lead should look at their work, if their errors are too many to be chance."""
        wrong = [not right for right in (*self.known_first, *self.known_second)]
        for errors, allowed, wording in (
            (wrong, MAX_WRONG_ON_KNOWN, "got {:,} of {:,} known answers wrong"),
            (self.overturned, MAX_OVERTURNED, "was overturned on {:,} of {:,} turns"),
        ):
            if exact_share(sum(errors), len(errors) - sum(errors)).low > allowed:
                return wording.format(sum(errors), len(errors))
        return ""


@dataclass
class Scores:
    by_reviewer: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    overlap: list[list[bool]] = field(default_factory=list)
    """The answers on each turn that several people looked at blind."""


def scores_of(part: Slice) -> Scores:
    """Known answers are old turns, so those of all the agent's days count."""
    labels = Label.objects.filter(part.q("turn__"), turn__isnull=False, withdrawn=False)
    fields = "turn_id", "reviewer", "hallucination", "source", "seconds"
    by_turn: dict[Any, list[Label]] = defaultdict(list)
    for label in labels.only(*fields, "labelled_at", "received_at").order_by("pk"):
        by_turn[label.turn_id].append(label)
    settled = FinalLabel.objects.filter(part.q("turn__")).exclude(FinalLabel.UNSETTLED)
    finals = dict(settled.values_list("pk", "hallucination"))
    scores = Scores()
    for turn_id, own in by_turn.items():
        _add_turn(scores, looks_of(sorted(own, key=lambda label: label.at)), finals.get(turn_id))
    _add_known_answers(scores, Slice(part.agent))
    return scores


def _add_turn(scores: Scores, looks: list[Look], final: bool | None) -> None:
    firsts = {look.original.reviewer: look for look in reversed(looks)}
    is_decided = final is not None and any(look.source in DECIDING for look in looks)
    blind = {}
    for reviewer, look in firsts.items():
        score, said = scores.by_reviewer[reviewer], look.original.hallucination
        score.answers.append(said)
        if look.original.seconds is not None:
            score.seconds.append(look.original.seconds)
        if said is not None:
            score.overturned.append(is_decided and said != final)
            if look.source in BLIND:
                blind[reviewer] = said
    if len(blind) > 1:
        scores.overlap.append(list(blind.values()))
    for pair in combinations(blind, 2):
        for reviewer in pair:
            scores.by_reviewer[reviewer].agreed.append(blind[pair[0]] == blind[pair[1]])


def _add_known_answers(scores: Scores, part: Slice) -> None:
    tests = {"source": Source.KNOWN, "turn__final_label__known_answer": True}
    servings = Serving.objects.filter(part.q("turn__"), **tests)
    marked = {row[:2] for row in servings.values_list("turn", "reviewer", "marked") if row[2]}
    labels = Label.objects.filter(part.q("turn__"), **tests, withdrawn=False)
    for turn, reviewer, said, known in labels.values_list(
        "turn", "reviewer", "hallucination", "turn__final_label__hallucination"
    ):
        score = scores.by_reviewer[reviewer]
        kind = score.known_second if (turn, reviewer) in marked else score.known_first
        kind.append(said == known)
