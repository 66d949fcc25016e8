"""Traces clock times, dates, weekdays and words such as "tomorrow"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from itertools import combinations, product

from dateutil.relativedelta import relativedelta

from grounding.facts.evidence import Evidence
from grounding.facts.extraction import as_time
from grounding.facts.fact import Fact, FactKind
from grounding.facts.known import Known
from grounding.facts.moments import same_date
from grounding.facts.said import Said, Trace
from grounding.facts.units import DAY
from grounding.facts.zones import zone_said
from grounding.schema import Role

LOCAL_TIME = re.compile(r"\b(?:local|your) time", re.IGNORECASE)
BOUNDED = re.compile(r"\b(?:before|after|by|around|about|until|past) $")
SCHEDULED = re.compile(
    r"\b(?:(?:booked|scheduled|set|confirmed) for|due|(?:arriv|depart|leav|expir)(?:es?|s|ing)"
    r"|(?:appointment|flight|delivery|booking|reservation) is(?: for)?) (?:on )?$"
)
NEIGHBOURING_DAY = re.compile(
    r"(?:next|following|previous|same) (?:day|morning|week)|day (?:after|before|later|earlier)"
    r"|by (?:a|one|1) (?:day|week)|\+1|overnight|end of|(?:this|next) (?:week|month)",
    re.IGNORECASE,
)
COUNTING_DAYS = re.compile(
    r"\b(?:until|till|by|through|expir|valid|deadline|latest|earliest|before|after|due|ends?|last"
    r"|check.?out|renew|back|expect|should|arriv|deliver|ready|leav|return|would be|that.s)",
    re.IGNORECASE,
)
BESIDE = re.compile(r"[ ,(]*(?:the |on |is |is a |which is a |that's |that's a )?", re.IGNORECASE)
BEFORE_A_DAY = r"(?:(?<!\d{4})(?<!-\d\d)[-–/]|\b(?:to|and|or|the|through) ) ?0?"
MAX_OPERANDS = 16
MAX_YEARS = 100


def matches(said: Said, evidence: Evidence) -> list[Known]:
    fact = said.fact
    if fact.kind == FactKind.DATE:
        return [known for known in evidence.of(FactKind.DATE) if _same_day(fact, known.fact)]
    found = [
        each for each in evidence.of(fact.kind) if set(fact.readings) & set(each.fact.readings)
    ]
    # 18:00 in UTC is no support for "6 PM Eastern".
    return [
        each for each in found if not (_zone(said) and each.fact.text.endswith(("Z", "+00:00")))
    ]


def _zone(said: Said) -> tzinfo | None:
    return zone_said(said.case.sentence[said.fact.end :])


def _local_stamps(said: Said, evidence: Evidence) -> list[datetime]:
    """The timestamps in the zone that the agent names, or else in those that the evidence does."""
    zones = [zone] if (zone := _zone(said)) else evidence.regions[:MAX_OPERANDS]
    return [stamp.astimezone(each) for stamp in evidence.stamps for each in zones]


def trace_time(said: Said, evidence: Evidence) -> Trace:
    """For a time that the evidence does not state."""
    readings = set(said.fact.numbers)
    bare = (
        as_time(known.fact) for known in evidence.of(FactKind.NUMBER) if _could_be_a_time(known)
    )
    if any(time and readings & set(time.numbers) for time in bare):
        return Trace.FOUND
    now, local = evidence.context.started_at, _local_stamps(said, evidence)
    times: list[float] = [stamp.hour * 60 + stamp.minute for stamp in local]
    if readings.intersection(times):
        return Trace.FOUND
    if not (local and _zone(said)):
        times += [time for known in evidence.of(FactKind.TIME) for time in known.fact.numbers]
    lengths = [fact.numbers[0] / 60 for fact in _lengths(said, evidence) if fact.unit == "second"]
    starts = [now.hour * 60 + now.minute, *times[:MAX_OPERANDS]]
    for time, length, sign in product(starts, [0, *lengths], (1, -1)):
        if length < 1440 and (time + sign * length) % 1440 in readings:
            return Trace.FOUND
    gaps = [abs(reading - time) for reading in readings for time in times]
    if said.follows(BOUNDED) and said.fact.numbers[0] % 30 == 0 and _rounds(said, times):
        return Trace.UNSURE
    zoned = _zone(said) or LOCAL_TIME.search(said.case.sentence) or _in_utc(evidence)
    if zoned and not local and any(gap % 60 == 0 and gap != 720 for gap in gaps):
        return Trace.UNSURE
    return Trace.UNSURE if said.fact.text.isalpha() else Trace.MISSING


def _in_utc(evidence: Evidence) -> list[datetime]:
    return [stamp for stamp in evidence.stamps if not stamp.utcoffset()]


def _could_be_a_time(known: Known) -> bool:
    timed = re.search(r"\b(?:at|by|from|until|to|around|after|before)  |hour|time", known.label)
    return bool(timed or known.fact.others)


def _rounds(said: Said, times: list[float]) -> bool:
    """For 4:20, "before five" is fair. For six o'clock, "until five" is not."""
    return any(
        time % 60 and abs(value - time) < 60 for value in said.fact.numbers for time in times
    )


def trace_date(said: Said, evidence: Evidence) -> Trace:
    """For a date that the evidence does not state."""
    if any(_is_day(said.fact, day) for day in _implied_days(said, evidence)):
        return Trace.FOUND
    # "May 20 to 22", "the 3rd" and "5/22" name a day in ways that are not read as dates.
    day = str(said.fact.value)[8:].lstrip("0")
    if day.isdigit() and _anywhere(re.compile(rf"{BEFORE_A_DAY}{day}(?:st|nd|rd|th|\b)"), evidence):
        return Trace.UNSURE
    return Trace.MISSING


def _implied_days(said: Said, evidence: Evidence) -> Iterator[date]:
    yield from evidence.todays
    # Where no zone is named, the day may be that of any zone from Hawaii to New Zealand.
    anywhere = [stamp + timedelta(hours=h) for stamp in _in_utc(evidence) for h in (-10, 13)]
    yield from (stamp.date() for stamp in _local_stamps(said, evidence) or anywhere)
    for today in evidence.todays:
        for known in evidence.of(FactKind.RELATIVE_DAY):
            yield today + timedelta(known.fact.numbers[0])
        for weekday in {known.fact.numbers[0] for known in evidence.of(FactKind.WEEKDAY)}:
            ahead = (weekday - today.weekday()) % 7
            yield from (today + timedelta(ahead + week) for week in (-7, 0, 7))
    starts = [*evidence.todays, *_known_days(evidence)[:MAX_OPERANDS]]
    counting = COUNTING_DAYS.search(said.case.sentence)
    lengths = _lengths(said, evidence if counting else None)
    steps = [_step(fact) for fact in lengths]
    lately = [turn.text for turn in evidence.context.turns[-6:] if turn.role == Role.CALLER]
    if any(map(NEIGHBOURING_DAY.search, [said.case.sentence, *lately])):
        steps += [relativedelta(days=1), relativedelta(days=7)]
    for start, step in product(starts, filter(None, steps)):
        with suppress(ValueError, OverflowError):
            yield from (start + step, start - step)
    for start, fact in product(starts, lengths):
        if fact.unit == "business day" and fact.numbers[0] < 60:
            yield from _business_days_after(start, int(fact.numbers[0]))


def _business_days_after(start: date, count: int) -> list[date]:
    following = (start + timedelta(offset) for offset in range(1, count * 2 + 3))
    return [day for day in following if day.weekday() < 5][count - 1 : count]


def _lengths(said: Said, evidence: Evidence | None) -> list[Fact]:
    facts = [
        *said.facts,
        *(each.fact for each in (evidence.of(FactKind.DURATION) if evidence else ())),
    ]
    return list(dict.fromkeys(fact for fact in facts if fact.kind == FactKind.DURATION))[
        :MAX_OPERANDS
    ]


def _step(length: Fact) -> relativedelta | None:
    value = length.numbers[0]
    if length.unit == "month" and value <= 12 * MAX_YEARS:
        return relativedelta(months=int(value))
    if length.unit == "second" and value <= 365 * DAY * MAX_YEARS:
        return relativedelta(days=int(value // DAY))
    return None


def clash_with_calendar(said: Said, evidence: Evidence) -> tuple[bool, date] | None:
    """For a weekday or "tomorrow" that is said with its date: whether they clash, and the date."""
    for place in (said.place + 1, said.place - 1):
        other = said.facts[place] if 0 <= place < len(said.facts) else None
        if not other or other.kind != FactKind.DATE:
            continue
        start, end = min(other.end, said.fact.end), max(other.start, said.fact.start)
        if not BESIDE.fullmatch(said.case.sentence, start, end):
            continue
        stated = [
            day
            for known in evidence.of(FactKind.DATE)
            if "?" not in str(known.fact.value) and _same_day(other, known.fact)
            for day in _as_days(known.fact, evidence)
        ]
        if days := stated or _as_days(other, evidence):
            return not any(_falls_on(said.fact, day, evidence) for day in days), days[0]
    return None


def trace_day_name(said: Said, evidence: Evidence) -> Trace:
    """A weekday or "tomorrow" is surely wrong only as the day of something that a record dates."""
    days = [*_known_days(evidence), *(stamp.date() for stamp in _local_stamps(said, evidence))]
    if any(_falls_on(said.fact, day, evidence) for day in days):
        return Trace.FOUND
    dated = any(known.field for known in evidence.of(FactKind.DATE))
    if dated and said.follows(SCHEDULED) and not (_in_utc(evidence) and not evidence.regions):
        counted = said.fact.kind == FactKind.WEEKDAY and evidence.of(FactKind.DURATION)
        return Trace.UNSURE if counted else Trace.MISSING
    # "Today" is mostly small talk.
    is_today = said.fact.kind == FactKind.RELATIVE_DAY and not said.fact.value
    return Trace.FOUND if is_today else Trace.UNSURE


def spans_of_time(fact: Fact, evidence: Evidence) -> Iterator[float]:
    """The lengths between known times and between known days, in the unit of `fact`."""
    if fact.kind == FactKind.DURATION and fact.scale < DAY and fact.unit == "second":
        now = evidence.context.started_at
        times = [known.fact.numbers[0] for known in evidence.of(FactKind.TIME)]
        for one, other in combinations([now.hour * 60 + now.minute, *times[: MAX_OPERANDS * 2]], 2):
            yield from (abs(one - other) * 60, (1440 - abs(one - other)) * 60)
        return
    days = [*evidence.todays, *_known_days(evidence)[:MAX_OPERANDS]]
    for early, late in combinations(sorted(set(days)), 2):
        apart = (late - early).days
        if fact.unit == "second":
            yield apart * DAY
            if "night" not in fact.text:  # Days may count both ends.
                yield (apart + 1) * DAY
        elif fact.unit == "month":
            yield apart // (30.44 * fact.scale) * fact.scale
        elif not fact.unit and apart > 365:
            yield apart // 365.25  # An age.


def _falls_on(name: Fact, day: date, evidence: Evidence) -> bool:
    if name.kind == FactKind.WEEKDAY:
        return day.weekday() == name.value
    return any((day - today).days == name.value for today in evidence.todays)


def _known_days(evidence: Evidence) -> list[date]:
    facts = dict.fromkeys(known.fact for known in evidence.of(FactKind.DATE))
    return list(dict.fromkeys(day for fact in facts for day in _as_days(fact, evidence)))


def _as_days(fact: Fact, evidence: Evidence) -> list[date]:
    """The days that a date may mean. One with no year is the next such day, or a recent one."""
    days = []
    for reading, today in product(map(str, fact.readings), evidence.todays):
        for year in (today.year, today.year + 1, today.year - 1):
            with suppress(ValueError):
                day = date.fromisoformat(reading.replace("????", str(year)))
                if 1 < day.year < 9999 and ("?" not in reading or -180 < (day - today).days < 330):
                    days.append(day)
    return list(dict.fromkeys(days))


def _same_day(one: Fact, other: Fact) -> bool:
    # "In June 2026" does not support June 12th, though June 12th supports "in June 2026".
    return any(
        same_date(str(a), str(b)) and (str(b)[-1] != "?" or str(a)[-1] == "?")
        for a, b in product(one.readings, other.readings)
    )


def _is_day(fact: Fact, day: date) -> bool:
    return any(same_date(str(reading), day.isoformat()) for reading in fact.readings)


def _anywhere(pattern: re.Pattern[str], evidence: Evidence) -> bool:
    return any(pattern.search(each.text) for each in evidence.sources)
