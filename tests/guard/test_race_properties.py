import asyncio
import re
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from guard import Guard, Rules
from guard.simulation import SimulatedSpeech
from tests.guard.cast import Model, Oracle, Outbox, on_virtual_clock

SECONDS = st.sampled_from([0.005, 0.1, 0.4, 0.8, 1.5, 3, 6, 20])
SENTENCE = st.tuples(st.integers(0, 6), st.sampled_from(["true", "lie", "lie", "banned"]), SECONDS)
DRAFTS = st.lists(st.lists(SENTENCE, min_size=1, max_size=4), min_size=1, max_size=4)
TURNS = st.lists(st.tuples(DRAFTS, st.none() | st.floats(0, 12)), min_size=2, max_size=3)


def write(draft, numbers, oracle):
    sentences = []
    for filler, kind, seconds in draft:
        word = f"{kind}{next(numbers)}x"
        if kind == "lie":
            oracle.lies[word] = seconds
        sentences.append(f"So {'well ' * filler}{word} indeed.")
    return " ".join(sentences)


@settings(max_examples=200)
@given(TURNS, SECONDS)
def test_no_hint_reaches_a_later_request_and_no_blocked_span_is_played(turns, delay):
    converse(turns, delay)


@on_virtual_clock
async def converse(turns, delay):
    oracle, outbox, speech, numbers = Oracle(delay=delay), Outbox(), SimulatedSpeech(), count()
    call = Guard(oracle, rules=Rules(patterns=[r"banned\d+x"]), reporter=outbox).call("agent")
    races, stale = [], set()
    for drafts, barge_in in turns:
        call.add_caller("Go on.")
        model = Model(*(write(draft, numbers, oracle) for draft in drafts))
        spoken = asyncio.create_task(call.answer(model, speech))
        await asyncio.sleep(200 if barge_in is None else barge_in + 0.001)
        call.interrupt()
        races.append(await spoken)

        assert len(model.requests) <= 3
        assert not model.running
        assert "HINT" not in str(model.requests[0]) + str(call.history)
        for repair in model.requests[1:]:
            assert repair[: len(model.requests[0])] == model.requests[0]
            assert "HINT" not in str(repair[:-1])
        hints = set(re.findall(r"HINT<\w+>", str(model.requests)))
        assert hints.isdisjoint(stale)
        stale |= hints
    await call.end()

    assert " ".join(filter(None, (race.heard for race in races))) == speech.heard
    assert "banned" not in speech.heard
    for race, (_, barge_in) in zip(races, turns, strict=True):
        flagged = [verdict for verdict in race.turn.verdicts if verdict.flagged]
        heard = {verdict.span for verdict in flagged if verdict.outcome != "blocked"}
        for verdict in flagged:
            assert (verdict.span in speech.heard) == (verdict.span in heard)
            if verdict.outcome == "corrected":
                assert "Sorry" in race.heard.partition(verdict.span)[2]
            if barge_in is None:
                assert verdict.outcome != "passed"
                assert verdict.span not in race.history
    assert len({turn.index for turn in outbox.turns()}) == len(outbox)
