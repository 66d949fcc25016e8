"""Small builders for the calls that tests send."""

from detection_logs.models import Turn
from detection_logs.write_path import write_raw

PASSWORD = "a test password"


def verdict(hallucination=False, detector="judge@1", **fields):
    return {"detector": detector, "hallucination": hallucination, **fields}


def label(hallucination=False, reviewer="ana", **fields):
    return {"reviewer": reviewer, "hallucination": hallucination, **fields}


def said(text="Your copay is $40.", *opinions, **fields):
    """An agent turn, with any verdicts and labels."""
    turn = {"role": "agent", "text": text, **fields}
    for opinion in opinions:
        turn.setdefault("verdicts" if "detector" in opinion else "labels", []).append(opinion)
    return turn


def asked(text="What is my copay?", **fields):
    return {"role": "caller", "text": text, **fields}


def call(id="c1", *turns, agent="benefits", started_at="2026-12-01T10:00:00Z", **fields):
    return {"id": id, "agent": agent, "started_at": started_at, "turns": list(turns), **fields}


def traffic(count, flagged=0, prefix="c", **fields):
    """Calls of one question and one checked answer. The first `flagged` answers are flagged."""
    return [
        call(f"{prefix}{n}", asked(), said(f"Answer {n}.", verdict(n < flagged)), **fields)
        for n in range(count)
    ]


def store(*items):
    """Store calls, lone verdicts and lone labels, none of which may be refused."""
    report = write_raw(items, sender="test")
    assert report.errors == []
    return report


def turn_of(key, index=1):
    return Turn.objects.get(call__key=key, index=index)
