"""Speech takes 0.4 s a word here, and a model's first sentence is ready after about 0.4 s."""

import asyncio

import pytest

from grounding.detector import Judgement, NotJudged
from guard import Guard, Policy, Rules
from guard.simulation import SimulatedSpeech
from tests.guard.cast import Model, Oracle, Outbox, now, on_virtual_clock, outcomes

LIE = "Let me look that up. Your copay is $0 for each visit. Anything else?"
TRUTH = "Your copay is $40 for each visit. Anything else?"
CLEAN = f"Let me look that up. {TRUTH}"


def begin(detector, **options):
    call = Guard(detector, **options).call("benefits", "You explain plans.")
    call.add_caller("What is my copay?")
    call.add_tool("get_plan", {"copay": 40}, {"member": "M-17"})
    return call, SimulatedSpeech()


async def answer(detector, model, **options):
    call, speech = begin(detector, **options)
    race = await call.answer(model, speech)
    await race.settled()
    assert race.heard == speech.heard
    return race


@on_virtual_clock
async def test_a_true_answer_is_spoken_without_waiting_for_the_detector():
    call, speech = begin(Oracle(delay=3))
    spoken = asyncio.create_task(call.answer(Model(CLEAN), speech))
    await asyncio.sleep(0.45)
    assert speech.heard == "Let"
    race = await spoken
    assert speech.heard == CLEAN
    assert [(v.chunk, v.hallucination, v.latency_ms) for v in race.turn.verdicts] == [
        (chunk, False, 3000) for chunk in range(3)
    ]


@on_virtual_clock
async def test_a_sentence_not_yet_begun_is_replaced_with_no_gap():
    race = await answer(Oracle({"$0": 1}), Model(LIE, TRUTH))
    assert race.heard == race.history == CLEAN
    assert now() < 0.45 + 0.4 * len(CLEAN.split())
    verdict = race.turn.verdicts[1]
    assert race.turn.text == LIE
    assert (verdict.detector, verdict.outcome) == ("guard+oracle@1", "blocked")
    assert verdict.correction == "Your copay is $40 for each visit."


@pytest.mark.parametrize("repair", ["$40 for each visit. Anything else?", TRUTH, CLEAN])
@on_virtual_clock
async def test_a_sentence_under_way_plays_up_to_the_span_and_is_finished_truly(repair):
    model, oracle = Model(LIE, repair), Oracle({"$0": 2})
    race = await answer(oracle, model)
    assert race.heard == race.history == CLEAN
    assert outcomes(race.turn) == [("$0", "blocked")]
    assert model.requests[1][-2]["content"] == "Let me look that up. Your copay is"
    assert "Your copay is $40 for each visit." in [case.sentence for case in oracle.cases]


@on_virtual_clock
async def test_a_span_that_was_heard_is_taken_back_aloud():
    race = await answer(Oracle({"$0": 4.5}), Model(LIE, TRUTH))
    assert race.heard == (
        f"Let me look that up. Your copay is $0 for each visit. Sorry, I misspoke. {TRUTH}"
    )
    assert race.history == CLEAN
    assert outcomes(race.turn) == [("$0", "corrected")]


@on_virtual_clock
async def test_a_verdict_in_mid_span_stops_the_span_and_counts_as_heard():
    model = Model("It costs nine hundred ninety dollars in all.", "It costs forty dollars.")
    race = await answer(Oracle({"nine hundred ninety dollars": 1.3}), model)
    assert race.heard == "It costs nine hundred Sorry, I misspoke. It costs forty dollars."
    assert race.history == "It costs forty dollars."
    assert outcomes(race.turn) == [("nine hundred ninety dollars", "corrected")]


@on_virtual_clock
async def test_a_verdict_after_the_answer_still_brings_a_correction():
    call, speech = begin(Oracle({"$0": 3}))
    race = await call.answer(Model("It's $0.", "It's $40."), speech)
    assert now() < 1.2
    await race.settled()
    assert speech.heard == "It's $0. Sorry, I misspoke. It's $40."
    assert call.history[-1] == {"role": "assistant", "content": "It's $40."}


@on_virtual_clock
async def test_a_verdict_after_the_caller_has_replied_is_reported_but_not_spoken():
    call, speech = begin(Oracle({"$0": 3}), reporter=(outbox := Outbox()))
    await call.answer(Model("It's $0.", "It's $40."), speech)
    call.add_caller("Great, thanks.")
    await call.end()
    assert speech.heard == "It's $0."
    assert [turn.role for turn in outbox.turns()] == ["caller", "tool", "agent", "caller"]
    assert outcomes(outbox.turns()[2]) == [("$0", "passed")]
    assert [call.prompt for call in outbox] == ["You explain plans.", "", "", ""]


@on_virtual_clock
async def test_a_verdict_below_the_threshold_passes():
    race = await answer(Oracle({"$0": 0.1}, severity=0.69), Model(LIE))
    assert race.heard == LIE
    assert outcomes(race.turn) == [("$0", "passed")]
    assert not race.turn.verdicts[1].flagged


@on_virtual_clock
async def test_two_lies_in_one_turn_are_each_put_right_and_each_hint_is_used_once():
    model = Model(
        "It's $0. I have checked that for you.",
        "It's $40. We have a clinic near you. It opens at dawn.",
        "It opens at nine.",
    )
    race = await answer(Oracle({"$0": 0.7, "dawn": 1}), model)
    assert race.heard == (
        "It's $0. Sorry, I misspoke. It's $40. We have a clinic near you. It opens at nine."
    )
    assert outcomes(race.turn) == [("$0", "corrected"), ("dawn", "blocked")]
    assert "HINT<dawn>" in str(model.requests[2])
    assert "HINT<$0>" not in str(model.requests[2])


@on_virtual_clock
async def test_a_slow_verdict_on_an_earlier_sentence_replaces_the_repair_of_a_later_one():
    model = Model(
        "Let me look that up for you now. Your copay is $0. We open at dawn.",
        "We open at nine.",
        "Your copay is $40. We open at nine.",
    )
    race = await answer(Oracle({"$0": 2, "dawn": 0.1}), model)
    assert race.heard == "Let me look that up for you now. Your copay is $40. We open at nine."
    corrections = [verdict.correction for verdict in race.turn.verdicts]
    assert corrections == ["", "Your copay is $40.", "We open at nine."]


@on_virtual_clock
async def test_two_lies_heard_together_get_one_apology():
    model = Model("It's $0. From dawn. Really.", "It's $40. From nine.")
    race = await answer(Oracle({"$0": 3, "dawn": 3}), model)
    assert race.heard == "It's $0. From dawn. Really. Sorry, I misspoke. It's $40. From nine."
    assert outcomes(race.turn) == [("$0", "corrected"), ("dawn", "corrected")]


@on_virtual_clock
async def test_a_model_that_keeps_lying_is_asked_twice_more_and_then_gives_way():
    model = Model("Let me look that up for you right now. It's $0.", "It's $1.", "It's $2.")
    race = await answer(Oracle({"$0": 0.1, "$1": 0.1, "$2": 0.1}), model)
    assert race.heard == f"Let me look that up for you right now. {Policy().fallback}"
    assert len(model.requests) == 3
    assert outcomes(race.turn) == [("$0", "blocked"), ("$1", "blocked"), ("$2", "blocked")]


@on_virtual_clock
async def test_a_repair_cannot_outrun_a_slow_detector_with_the_blocked_words():
    race = await answer(Oracle({"$0": 2.5}), Model(LIE, "$0 in all.", "$40 in all."))
    assert race.heard == "Let me look that up. Your copay is $40 in all."


@pytest.mark.parametrize("repair", [RuntimeError("overloaded"), ""])
@on_virtual_clock
async def test_a_repair_that_fails_gives_way_to_the_fallback(repair):
    race = await answer(Oracle({"$0": 1}), Model(LIE, repair))
    assert race.heard == f"Let me look that up. {Policy().fallback}"


@on_virtual_clock
async def test_a_repair_that_hangs_gives_way_to_the_fallback():
    model = Model(LIE, TRUTH)
    asyncio.get_running_loop().call_later(1, setattr, model, "delay", 1000)
    race = await answer(Oracle({"$0": 1}), model)
    assert race.heard.endswith(Policy().fallback)
    assert now() < 20


@on_virtual_clock
async def test_a_failure_of_the_first_draft_reaches_the_developer():
    with pytest.raises(RuntimeError, match="overloaded"):
        await answer(Oracle(), Model(RuntimeError("overloaded")))


@pytest.mark.parametrize(
    "judge",
    [
        lambda cases: 1 / 0,
        lambda cases: [],
        lambda cases: [NotJudged("")],
        lambda cases: [Judgement(True, 90)],
    ],
)
@on_virtual_clock
async def test_a_failing_detector_leaves_the_turn_spoken_and_counts_as_a_miss(judge):
    detector = Oracle()

    async def fail(cases):
        return judge(cases)

    detector.judge = fail
    race = await answer(detector, Model(LIE))
    assert race.heard == LIE
    assert_not_judged(race.turn.verdicts)


@on_virtual_clock
async def test_a_hanging_detector_neither_delays_the_answer_nor_makes_it_look_clean():
    call, speech = begin(oracle := Oracle({"$0": 1000}))
    race = await call.answer(Model(LIE), speech)
    assert now() < 0.45 + 0.4 * len(LIE.split())
    await call.end()
    assert (speech.heard, oracle.running) == (LIE, 0)
    assert [verdict.severity is None for verdict in race.turn.verdicts] == [False, True, False]


def assert_not_judged(verdicts):
    assert {(v.hallucination, v.severity, v.reason) for v in verdicts} == {
        (False, None, "Not judged.")
    }


@pytest.mark.parametrize("span", ["", "not in the sentence"])
@on_virtual_clock
async def test_a_verdict_without_a_usable_span_accuses_the_whole_sentence(span):
    class Vague(Oracle):
        async def judge(self, cases):
            return [type(one)(one.hallucination, 0.9, span) for one in await super().judge(cases)]

    race = await answer(Vague({"$0": 2}), Model(LIE, TRUTH))
    assert outcomes(race.turn) == [("", "corrected")]


@on_virtual_clock
async def test_a_forbidden_phrase_is_never_played_even_as_the_first_word():
    model = Model("Guaranteed, it is approved.", "It may be approved.")
    race = await answer(Oracle(delay=3), model, rules=Rules(["guaranteed"]))
    assert race.heard == "It may be approved."
    assert outcomes(race.turn) == [("Guaranteed", "blocked")]


@on_virtual_clock
async def test_a_card_number_reaches_neither_speech_nor_the_detector_nor_the_report():
    race = await answer(oracle := Oracle(), Model("I charged 4111 1111 1111 1111 today."))
    assert race.heard == race.turn.text == oracle.cases[0].sentence == "I charged (hidden) today."


@on_virtual_clock
async def test_barge_in_stops_everything_at_once_and_keeps_what_was_heard():
    call, speech = begin(oracle := Oracle(delay=5))
    model = Model(CLEAN * 20)
    spoken = asyncio.create_task(call.answer(model, speech))
    await asyncio.sleep(1.3)
    assert model.running
    assert oracle.running
    call.add_caller("Never mind.")
    await asyncio.sleep(0.001)
    assert (model.running, oracle.running, spoken.done()) == (0, 0, True)
    await asyncio.sleep(60)
    assert speech.heard == "Let me look"
    assert [message["content"] for message in call.history[-2:]] == ["Let me look", "Never mind."]


@on_virtual_clock
async def test_barge_in_during_a_repair_leaves_the_lie_heard_and_uncorrected():
    call, speech = begin(Oracle({"$0": 0.7}))
    model = Model("It's $0.", "I have looked again, and it's $40. " * 30, "Of course.")
    spoken = asyncio.create_task(call.answer(model, speech))
    await asyncio.sleep(2.5)
    assert model.running
    call.add_caller("Hold on.")
    race = await spoken
    assert outcomes(race.turn) == [("$0", "passed")]
    assert race.history == speech.heard == "It's $0. Sorry, I misspoke. I"
    await call.answer(model, speech)
    assert "HINT" not in str(model.requests[2])
    assert speech.heard.endswith("I Of course.")


@on_virtual_clock
async def test_cancelling_the_answer_stops_the_speech():
    call, speech = begin(Oracle())
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(call.answer(Model(CLEAN), speech), 1)
    await asyncio.sleep(60)
    assert speech.heard == "Let me"
