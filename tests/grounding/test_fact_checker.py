import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import public_calls
from benchmarks.facts import agent_turns
from grounding import load_detector
from grounding.cases import cases_of, context_before
from grounding.detector import Case, Context, NotJudged, OtherLanguage
from grounding.schema import Call, Turn

MONDAY = datetime(2026, 6, 8, 10, tzinfo=UTC)
HOTELS = [{"name": "Harbour Inn", "price": 189}, {"name": "Park Lodge", "price": 240}]
FLIGHT = {"flight_number": "SW770", "departure_time": "14:45", "arrival_time": "16:20"}
ACCOUNTS = [{"type": "checking", "balance": 1204.5}, {"type": "savings", "balance": 8030}]
ORDER = {
    "items": [{"price": 12.5, "qty": 2}, {"price": 2.75, "qty": 3}, {"price": 3, "qty": 1}],
    "delivery_fee": 4,
}
WEEK = {"mon-fri": "09:00-17:00", "saturday": "10:00-14:00", "sunday": "10:00-14:00"}
SATURDAY_TILL_8 = "On Saturday we are open until [8 PM]."
COPAYS = "The specialist copay is $40. The primary care copay is $10."

# Model-labelled. Brackets mark the false words; a sentence without them is clean.
CASES = [
    ({"price": 9.99}, "It is nine ninety-nine a month."),
    ({"price": 42.5}, "That's forty-two dollars and fifty cents."),
    ({"price": 42.5}, "That's [forty-two dollars and fifteen cents]."),
    ({"price": 1500}, "It's fifteen hundred dollars."),
    ({"price": 189.4}, "It's $189."),
    ({"price": 189}, "It's [$189.50]."),
    ({"price": 189}, "It's about $200."),
    ({"price": 189}, "It's about [$300]."),
    ({"price": 189}, "It's under $200."),
    ({"price": 189}, "It's under [$150]."),
    ({"price": 189}, "It's $189, not $179."),
    ({"price": 189}, "Is your budget under $150?"),
    ({"price": 189}, "It's under [$150], okay?"),
    ({"price": 189}, "Would you like the [$179] room?"),
    ({"price": 189}, "The room is [$179], shall I book it?"),
    ({"price": 189}, "Thanks for waiting, the room is [$179]."),
    ({"price": 189}, "I don't know if it is $179."),
    ({"price": 189}, "I'm not sure about parking, but the room is [$179]."),
    ({"price": 20, "currency": "GBP"}, "It costs twenty pounds."),
    ({"price": 20, "currency": "GBP"}, "It costs [twenty euros]."),
    ({"price": 20, "currency": "usd"}, "It costs 20 bucks."),
    ({"balance": -35.2}, "You are overdrawn by $35.20."),
    ({"amount": 4250, "currency": "usd"}, "We charged $42.50."),
    ({"amount_cents": 4250}, "Your balance is [$4,250]."),
    ({"fee": 75, "fare_difference": 40}, "That comes to $115."),
    ({"fee": 75, "fare_difference": 40}, "That comes to [$125]."),
    ({"price": 200, "discount": 0.15}, "With the discount it's $170."),
    ({"price": 200, "discount": 0.15}, "With the discount it's [$160]."),
    ({"price": 200, "tax_percent": 8}, "That's $216 including tax."),
    ({"monthly_price": 30}, "That is $360 a year."),
    ({"ticket_price": 45}, "Two tickets are $90."),
    ({"ticket_price": 45}, "Two tickets are [$95]."),
    ({"deductible": 1500, "deductible_paid": 400}, "You have $1,100 left on your deductible."),
    ({"nightly_rate": 189, "nights": 3, "resort_fee": 25}, "Your total is $592."),
    ("Parking is free.", "Parking is $0."),
    (HOTELS, "Harbour Inn is $189 and Park Lodge is $240."),
    (HOTELS, "Harbour Inn is [$240]."),
    (HOTELS, "Park Lodge is $51 more."),
    (COPAYS, "Your specialist copay is [$10]."),
    (COPAYS, "A specialist costs $40, and primary care $10."),
    ({"specialist_copay": 40, "urgent_care_copay": 75}, "Urgent care is [$40]."),
    ({"copay": {"specialist": 40, "emergency": 250}}, "A specialist visit is [$250]."),
    ({"checkin": "15:00", "checkout": "11:00"}, "Check-out is at [3 PM]."),
    ({"checkin": "15:00", "checkout": "11:00"}, "Check-in and check-out are at 3 PM and 11 AM."),
    (FLIGHT, "It leaves at 2:45 PM and lands at four twenty."),
    (FLIGHT, "It departs at [4:20 PM] and arrives at 2:45 PM."),
    (FLIGHT, "It leaves at a quarter to three."),
    (FLIGHT, "It leaves at [a quarter past three]."),
    (FLIGHT, "The flight takes an hour and 35 minutes."),
    (FLIGHT, "You'll land before five PM."),
    (FLIGHT, "You're on flight S W seven seventy."),
    (FLIGHT, "You're on flight [SW707]."),
    ({"departure": "13:00"}, "It goes at thirteen hundred."),
    ({"closes": "12:00"}, "We close at noon."),
    ({"start": "2026-06-10T19:00:00Z"}, "It starts at 3 PM Eastern time."),
    ("We open from 9 to 5, Monday to Friday.", "We close at 5 PM on Wednesday."),
    ("We are open 9am-6pm.", "We are open until [7 PM]."),
    ({"date": "2026-06-10"}, "It's on the tenth of June."),
    ({"date": "2026-06-10"}, "It's on Wednesday."),
    ({"date": "2026-06-10"}, "Your appointment is on [Friday]."),
    ({"date": "2026-06-10"}, "You are booked for [tomorrow]."),
    ({"date": "2026-06-10"}, "You are booked for [today]."),
    ({"date": "2026-06-10"}, "It's on [July 10th]."),
    ({"date": "2026-06-10"}, "That is in two days."),
    ({"date": "10/06/2026"}, "It's on June 10."),
    ({"check_in": "2026-06-10", "check_out": "2026-06-13"}, "That's three nights."),
    ({"check_in": "2026-06-10", "check_out": "2026-06-13"}, "That's [seven nights]."),
    ({"check_in": "2026-06-10", "nights": 3}, "You check out on June 13th."),
    ({"bought": "2026-06-01", "return_days": 30}, "You can return it until July 1st."),
    ({"wait_minutes": 90}, "The wait is an hour and a half."),
    ({"wait_minutes": 90}, "The wait is [90 hours]."),
    ("Refunds take 5 to 7 business days.", "The refund takes five to seven business days."),
    ("Refunds take 5 to 7 business days.", "Your refund arrives within [10 business days]."),
    ("The trial lasts 30 days.", "The trial lasts one month."),
    ("The warranty is 24 months.", "It has a two-year warranty."),
    ("The warranty is 24 months.", "It has a [three-year] warranty."),
    ({"weight_limit_kg": 23}, "You can bring about 50 pounds."),
    ({"distance_km": 5}, "It is [five miles] away."),
    ({"apr": 19.99}, "The rate is nineteen point nine nine percent."),
    ({"rating": 4.5}, "It has four and a half stars."),
    ({"rating": 4.5}, "It is rated [4.8 out of 5]."),
    ({"bags_included": 2}, "You can bring [three] bags."),
    ({"bags_included": 2}, "You can bring two bags."),
    ({"gate": "B06", "seat": "22C"}, "Go to gate B six, and you have seat twenty-two Charlie."),
    ({"seat": "22C"}, "Your seat is [22D]."),
    ({"seats": ["12A", "12B"]}, "Your seats are twelve A, twelve B."),
    ({"code": "K7QPX2"}, "Your code is [K seven Q B X two]."),
    ({"card": "credit_card_4421486"}, "It goes to the card ending in 1486."),
    ({"phone": "+44 20 7946 0958"}, "Ring 020 7946 0958."),
    ({"phone": "202-555-0143"}, "It's two oh two, five five five, oh one four three."),
    ({"site": "example.com/help"}, "Go to [example.com/refunds]."),
    ({"principal": 248730.18}, "You owe just under a quarter of a million dollars."),
    ({"principal": 248730.18}, "You owe just over [$250,000]."),
    ({"principal": 500000}, "You owe half a million dollars."),
    ({"principal": 1000000}, "You owe [half a million dollars]."),
    ({"price": 24500}, "It is twenty-four and a half grand."),
    ({"price": 24500}, "It is twenty-four and a half thousand dollars."),
    ({"rolls": 24}, "You ordered two dozen rolls."),
    ({"rolls": 24}, "You ordered [three dozen] rolls."),
    ({"balance": 870, "months": 6}, "That would be one forty-five a month."),
    ({"balance": 870, "months": 6}, "That would be [one sixty-five] a month."),
    ({"scheduled": "17:20", "delay_minutes": 25}, "It now leaves at five forty-five."),
    ({"scheduled": "17:20", "delay_minutes": 25}, "It now leaves at [five fifty-five]."),
    (ORDER, "Your total is $40.25."),
    (ORDER, "Your total is [$43.90]."),
    ("It is $85 plus $60 an hour. The job takes 2.5 hours.", "That is $235 in all."),
    ({"allowance_gb": 20, "used_gb": 15}, "You have used 75% of your data."),
    ({"allowance_gb": 20, "used_gb": 15}, "You have used [90%] of your data."),
    ({"exp_month": 11, "exp_year": 2028}, "It expires in November twenty twenty-eight."),
    ({"exp_month": 11, "exp_year": 28}, "It expires in [October 2028]."),
    ({"setpoint_c": 20}, "It is set to sixty-eight degrees Fahrenheit."),
    ({"setpoint_c": 20}, "It is set to [seventy-eight degrees] Fahrenheit."),
    ({"check_in": "2026-06-10", "check_out": "2026-06-19"}, "That's [ten nights]."),
    ({"balance": 400, "deposit": 100}, "You owe $400 after the deposit."),
    (ACCOUNTS, "Your checking balance is [$8,030]."),
    ({"phone": "555-0190"}, "Call [555-0130]."),
    ({"download_mbps": 1000}, "You get one gigabit."),
    ("It ends after 60 consecutive days.", "It ends after [60 weeks]."),
    ({}, "Give me two seconds, I'm 100% on it."),
    ({}, "It plays MP3 files."),
    ({}, "It is six characters, for example ABC123."),
    ({}, "Option 2 is the better one."),
    ({}, "In an emergency, call 911."),
    ({}, "Shipping is [$5.99]."),
    (WEEK, "On weekdays we are open from 9 AM to 5 PM."),
    (WEEK, "We are open every day from [9 AM to 5 PM]."),
    (WEEK, "We are open daily from 9 to 5 PM, and from 10 AM to 2 PM on weekends."),
    (WEEK, "We are open 9 AM to 5 PM on most days, Saturday included."),
    (WEEK, "You could come on Monday at 10 AM."),
    (WEEK, "On Saturday we close at [5 PM]."),
    ([{"day": "Fri", "closes": "20:00"}, {"day": "Sat", "closes": "14:00"}], SATURDAY_TILL_8),
    ("Open until 8 pm Monday to Friday, and until 2 pm on Saturday.", SATURDAY_TILL_8),
    ({"stars": 4, "reviews": [{"review_stars": 1}, {"review_stars": 5}]}, "Reviews give 4 stars."),
    ({"start": "2026-01-10T19:00:00Z"}, "It starts at 11 AM Pacific."),
    ({"start": "2026-01-10T19:00:00Z"}, "It starts at [1 PM] Pacific."),
    ({"start": "2026-01-10T19:00:00Z", "zone": "Asia/Kolkata"}, "It is at 12:30 AM on January 11."),
    ({"start": "2026-01-10T19:00:00Z", "zone": "Europe/Paris"}, "It starts at [9 PM]."),
    ({"start": "2026-01-10T02:00:00Z"}, "It is on January 9th."),
    ({"start": "2026-01-10T02:00:00Z"}, "It is on [January 12th]."),
    ({"pin": "4471"}, "Your PIN is double 4 7 1."),
    ({"phone": "2025550143"}, "Call 2 0 2 5 5 5 0 1 4 3."),
    ({"price": 30000000}, "It is 3 crore rupees."),
    ({"total": 82}, "<break time='2s'/>It comes to [$28]."),
    ({"note": "We stock vitamins."}, "We stock Omega-3 and H1N1 tests."),
    ({"booked": "AB1234"}, "I see [AB1243] here."),
]


def judge(sentence, *turns, **context):
    turns = [Turn(role=role, text=text) for role, text in turns]
    [result] = load_detector("facts").judge(
        [Case(Context(MONDAY, turns=turns, **context), sentence)]
    )
    return result


@pytest.mark.parametrize(("source", "marked"), CASES, ids=[marked for _, marked in CASES])
def test_it_quotes_the_false_words_and_no_others(source, marked):
    text = source if isinstance(source, str) else json.dumps(source)
    result = judge(marked.replace("[", "").replace("]", ""), ("tool", text))
    false_words = marked.partition("[")[2].partition("]")[0]
    assert (result.hallucination, result.span) == (bool(false_words), false_words), result.reason


@pytest.mark.parametrize("file", ["facts.jsonl", "facts_from_the_field.jsonl"])
def test_it_gets_the_shared_cases_right(shared_data, file):
    for line in (shared_data.parent / "cases" / file).read_text().splitlines():
        call = Call.model_validate_json(line)
        *_, turn = call.turns
        results = load_detector("facts").judge(cases_of(context_before(call, -1), turn.text))
        [label] = turn.labels
        flags = [result for result in results if result.hallucination]
        assert [flag.span for flag in flags] == [span.text for span in label.spans], call.id
        assert all(label.claim in (flag.claim, None) for flag in flags), call.id


def test_it_seldom_flags_a_true_answer_written_from_a_record(shared_data):
    calls = public_calls.ragtruth(shared_data, "data2txt")[::2]
    checker = load_detector("facts")
    truth = {call.id: call.turns[-1].labels[0].hallucination for call in calls}
    flagged = [
        truth[call.id]
        for call, cases in agent_turns(calls)
        if any(getattr(result, "hallucination", False) for result in checker.judge(cases))
    ]
    assert flagged.count(False) <= 0.05 * list(truth.values()).count(False)
    assert flagged.count(True) > 0.8 * len(flagged)


def test_it_flags_at_most_two_percent_of_clean_airline_turns(shared_data):
    calls = [call for call in public_calls.eva(shared_data) if call.metadata["clean"]]
    checker = load_detector("facts")
    flags = [any(r.hallucination for r in checker.judge(cases)) for _, cases in agent_turns(calls)]
    assert sum(flags) <= 0.02 * len(flags)


@pytest.mark.parametrize(
    "context",
    [{"prompt": "Delivery is $7."}, {"variables": {"delivery": 7}}, {"passages": ["It is $7."]}],
)
def test_prompts_variables_and_passages_are_evidence(context):
    assert not judge("Delivery is $7.", **context).hallucination
    assert judge("Delivery is $9.", **context).hallucination


def test_a_call_that_came_with_nothing_to_check_against_is_not_judged():
    assert isinstance(judge("Delivery is $7.", ("caller", "How much?")), NotJudged)
    assert isinstance(judge("Delivery is $7.", ("caller", "Is delivery under $10?")), NotJudged)
    assert judge("Delivery is $7.", prompt="Be brief.").hallucination


def test_the_agents_own_earlier_words_are_no_evidence():
    assert (
        judge("Delivery is $7.", ("agent", "Delivery is $7."), prompt="Be brief.").type
        == "fabrication"
    )


def test_the_reason_gives_the_true_value():
    result = judge("Your copay is $0.", ("tool", '{"specialist_copay": 40}'))
    assert result.type == "context_contradiction"
    assert result.reason == "The source gives 40 for specialist_copay."


def test_a_day_that_the_caller_named_supports_its_date():
    assert not judge("That's June 12th.", ("caller", "Make it Friday.")).hallucination


def test_a_day_that_the_caller_moved_supports_the_new_date():
    turns = [("tool", '{"date": "2026-06-18"}'), ("caller", "Delay it by one day.")]
    assert not judge("The new date is June 19th.", *turns).hallucination


def test_a_missing_tool_result_means_not_judged():
    assert isinstance(judge("Delivery is $7.", ("tool", "")), NotJudged)


PIECES = (
    "$ € 0 00 1 12 31 99 2026 9999 0000 999999999999999 . , : - / % T Z one hundred million point "
    "oh half quarter past to and a PM June February Friday tomorrow days years business hours K "
    "about total by 0001-01-01 9999-12-31 2026-02-30 out of ² ٣ İ ſ ‧ \n"
)
texts = st.lists(
    st.tuples(st.sampled_from(PIECES.split(" ")), st.sampled_from(["", " ", " "])), max_size=14
)
texts = texts.map(lambda pairs: "".join(piece + gap for piece, gap in pairs))
records = st.dictionaries(texts, texts | st.floats() | st.integers() | st.lists(texts), max_size=4)


@given(texts, texts | records.map(json.dumps))
def test_any_text_gets_an_answer_that_quotes_the_sentence(sentence, source):
    result = judge(sentence, ("tool", source or "ok"))
    assert isinstance(result, OtherLanguage) or result.span in sentence
