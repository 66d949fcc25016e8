"""The accuracy report: one HTML file for a client who knows no statistics."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Count
from django.template.loader import render_to_string
from django.utils import timezone

from dashboards.changes import changes
from dashboards.exports.trend import trend_chart
from dashboards.filters import default_dates
from detection_logs.models import FLAGGED, Agent, Turn
from grounding.personal import StandIns
from grounding.schema import Outcome, Role
from grounding.text.sentences import split_sentences
from grounding.text.spans import overlap
from instructions.models import Pattern
from qa.rates.evidence import Basis, Evidence
from qa.rates.report import rates_of, share_stopped
from qa.rates.slices import Slice
from qa.rates.words import period
from qa.reviewers.scores import scores_of
from qa.stats.alerts import rate_shifted
from qa.stats.intervals import Rate

DAY = timedelta(days=1)
AROUND_A_CHANGE = timedelta(days=14)
MAX_PATTERNS, MAX_CHANGES, MAX_EXAMPLE = 5, 10, 300


class Example(NamedTuple):
    asked: str
    said: str
    truth: str


def report_html(part: Slice, *, with_quotes: bool = False) -> str:
    """Of the slice's agent, or of all that the current limit shows."""
    since, until = default_dates(part)
    part = replace(part, since=since, until=until)
    everything = Evidence.of(part)
    evidence, agents = everything.widest, Agent.objects.in_bulk()
    is_of_all = evidence is everything.all_turns

    def headline(some: Evidence) -> Evidence:
        return some.all_turns if is_of_all else some

    rates, population = rates_of(evidence), evidence.population
    length = until - since + DAY
    earlier = Evidence.of(replace(part, since=since - length, until=since - DAY))
    before = rates_of(headline(earlier)).heard_uncorrected
    by_agent = {agents[pk]: headline(e) for pk, e in everything.split(lambda r: r.agent_id).items()}
    weeks = {end: rates_of(headline(week)) for end, week in everything.by_week(until).items()}
    context = {
        "agents": sorted(map(str, by_agent or filter(None, [part.agent]))),
        "period": period(since, until),
        "made": timezone.localdate(),
        "simulated": settings.SIMULATED,
        "noun": "replies" if is_of_all else "checked replies",
        "everything": everything,
        "evidence": evidence,
        "is_census": evidence.basis == Basis.CENSUS,
        "favours_flags": 0 < population.flagged.heaviest < population.unflagged.heaviest,
        "covered": population.turns,
        "rates": rates,
        "one_in": rates.heard_uncorrected.estimate and 1 / rates.heard_uncorrected.estimate,
        "before": before,
        "shift": rate_shifted(rates.heard_uncorrected, before),
        "trend": trend_chart({end: week.heard_uncorrected for end, week in weeks.items()}),
        "by_agent": sorted((str(a), each.checked, rates_of(each)) for a, each in by_agent.items()),
        "blocked": share_stopped(evidence, Outcome.BLOCKED),
        "corrected": share_stopped(evidence, Outcome.CORRECTED),
        "detector": rates_of(everything),
        "flagged": everything.turns(*FLAGGED),
        "patterns": list(_patterns(part, with_quotes)),
        "with_quotes": with_quotes,
        "changes": list(_changes(part, agents)),
        "waiting": sum(row.waiting for row in everything.reviewed),
        **_reviewers(part, evidence),
    }
    return render_to_string("dashboards/report.html", context)


def _patterns(part: Slice, with_quotes: bool) -> Iterator[tuple[Pattern, int, Example | None]]:
    confirmed = Turn.objects.filter(part.q(), final_label__hallucination=True)
    counts = confirmed.exclude(membership=None).values_list("membership__pattern")
    ranked = counts.annotate(found=Count("*")).order_by("-found", "membership__pattern")
    shown = Pattern.objects.exclude(state=Pattern.State.DISMISSED).select_related("agent")
    for pk, found in ranked.filter(membership__pattern__in=shown, found__gt=1)[:MAX_PATTERNS]:
        readable = confirmed.filter(membership__pattern=pk, call__erased_at=None)
        turn = readable.select_related("call", "final_label__label").order_by("-pk").first()
        yield shown.get(pk=pk), found, _example(turn, with_quotes) if turn else None


def _example(turn: Turn, with_quotes: bool) -> Example:
    """The agent may repeat what its caller said, so personal details get stand-ins."""
    final, earlier = turn.final_label, list(turn.earlier())
    false = [
        each.text
        for each in split_sentences(turn.text)
        if any(overlap((each.start, each.end), place) for place in final.places)
    ]
    texts = [" ".join(false) or turn.text, final.label.correction]
    if with_quotes:
        asked = next((each.text for each in reversed(earlier) if each.role == Role.CALLER), "")
        return Example(*(text[:MAX_EXAMPLE] for text in (asked, *texts)))
    stand_ins = StandIns([str(turn.call.variables), *(each.text for each in earlier), *texts])
    return Example("", *(stand_ins.apply(text)[:MAX_EXAMPLE] for text in texts))


def _changes(part: Slice, agents: dict[int, Agent]) -> Iterator[dict[str, Any]]:
    """A new prompt should lower the falsehoods, and a new detector those that callers hear."""
    assert part.since
    assert part.until
    found = [c for c in changes(replace(part, since=part.since - DAY * 7)) if c.day >= part.since]
    for day, agent_id, what in found[-MAX_CHANGES:]:
        agent, is_prompt = agents[agent_id], what.startswith("Prompt")
        name = "prevalence" if is_prompt else "heard_uncorrected"
        before = _rate(agent, day - AROUND_A_CHANGE, day - DAY, name)
        after = _rate(agent, day, min(part.until, day + AROUND_A_CHANGE - DAY), name)
        shift = rate_shifted(after, before)
        yield {"day": day, "agent": agent, "what": what, "is_prompt": is_prompt} | {
            "before": before,
            "after": after,
            "shift": shift,
        }


def _rate(agent: Agent, since: date, until: date, name: str) -> Rate:
    return getattr(rates_of(Evidence.of(Slice(agent, since=since, until=until)).widest), name)


def _reviewers(part: Slice, evidence: Evidence) -> dict[str, Any]:
    """As a team. A client has no use for their names."""
    scores = scores_of(part)
    team = scores.by_reviewer.values()
    known = [right for score in team for right in (*score.known_first, *score.known_second)]
    overturned = [was for score in team for was in score.overturned]
    seen = [each for each in evidence.population.sensitivity.values() if each.applies]
    return {
        "reviewers": sum(bool(score.answers) for score in team),
        "agreed": (sum(len(set(each)) == 1 for each in scores.overlap), len(scores.overlap)),
        "overturned": (sum(overturned), len(overturned)),
        "known": (sum(known), len(known)),
        "noticed": (sum(each.found for each in seen), sum(each.catches for each in seen)),
    }
