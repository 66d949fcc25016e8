import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from openai import AsyncOpenAI

from grounding import load_detector
from guard import Gate, Guard, OpenAIModel, Policy, Rules, Tool
from guard.tools import Choice
from tests.guard.cast import Model, Oracle, Outbox, outcomes

ROOM = {"room": "Garden", "price_usd": 189, "refundable": False, "breakfast_included": True}
TRUE = "The Garden room is booked for $189.\n\nBreakfast is included."
PLAIN = "Booked: the Garden room, $189."


class Desk(Model):
    def __init__(self, *answers, name="book", arguments='{"nights": 1}'):
        super().__init__(*answers, words_per_second=1e6, delay=0)
        self.choice, self.picks, self.booked = Choice(name, arguments), 0, []

    async def pick(self, messages, tools):
        self.picks += 1
        return [self.choice]


def converse(model, oracle=None, booked=None, **options):
    async def book(nights: int):
        """Book the room."""
        (model.booked if booked is None else booked).append(nights)
        return ROOM if nights else 1 / 0

    async def run():
        gate = Gate(model, [Tool(book, "Booked: the {room} room, ${price_usd}.")], ["sea view"])
        async with Guard(oracle, reporter=outbox, **options).call("hotel") as call:
            call.add_caller("Book me a night.")
            return await gate.answer(call), call.history, outbox.turns()

    outbox = Outbox()
    return asyncio.run(run())


def test_a_true_answer_passes_with_its_layout():
    reply, history, turns = converse(desk := Desk(TRUE), Oracle(delay=0))
    assert (reply.text, reply.templated, history[-1]["content"]) == (TRUE, False, TRUE)
    assert json.loads(desk.requests[0][-2]["content"]) == ROOM
    assert [verdict.hallucination for verdict in turns[2].verdicts] == [False, False]


@pytest.mark.parametrize(
    ("lie", "span", "reaches_the_llm"),
    [
        ("The Garden room is booked for $179.", "$179", False),
        ("It is booked, and it is fully refundable.", "and it is fully refundable", False),
        ("It has a sea view.", "It has a sea view", False),
        ("It is guaranteed.", "guaranteed", False),
        ("The mayor stays here.", "mayor", True),
    ],
)
def test_a_fault_is_found_by_the_cheapest_check_and_the_answer_is_written_again(
    lie, span, reaches_the_llm
):
    desk, oracle = Desk(lie, TRUE), Oracle({"mayor": 0}, delay=0)
    reply, history, turns = converse(desk, oracle, rules=Rules(["guaranteed"]))
    assert reply.text == TRUE
    assert (lie in [case.sentence for case in oracle.cases]) == reaches_the_llm
    assert span in desk.requests[1][-1]["content"]
    assert span not in str(history)
    assert (turns[2].text, outcomes(turns[2])) == (lie, [(span, "blocked")])
    assert turns[2].verdicts[0].flagged


def test_after_two_more_tries_the_template_answers_and_the_room_is_booked_once():
    reply, _, turns = converse(desk := Desk("It is $179.", "It is $169.", "It is $159.", TRUE))
    assert (reply.text, reply.templated) == (PLAIN, True)
    assert (len(desk.requests), desk.picks, desk.booked) == (3, 1, [1])
    assert [outcome for _, outcome in outcomes(turns[2])] == ["blocked"] * 3


def test_an_answer_that_could_not_be_checked_is_not_shown():
    detector = Oracle()
    detector.judge = lambda cases: 1 / 0
    reply, _, turns = converse(Desk(TRUE), detector)
    assert reply.text == turns[2].heard == PLAIN
    assert [(v.flagged, v.severity) for v in turns[2].verdicts] == [(False, None)] * 2


@pytest.mark.parametrize("answer", [RuntimeError("down"), ""])
def test_the_customer_learns_of_a_booking_although_the_model_fails(answer):
    reply, _, turns = converse(Desk(answer))
    assert reply.text == turns[2].text == PLAIN


@pytest.mark.parametrize(
    ("choice", "error"),
    [
        ({"name": "refund"}, "no such tool"),
        ({"arguments": "{"}, "Invalid JSON"),
        ({"arguments": '{"nights": "many"}'}, "nights: Input should be a valid integer"),
        ({"arguments": '{"nights": 0}'}, "The tool failed"),
    ],
)
def test_a_tool_that_fails_is_never_worded_as_a_success_by_the_template(choice, error):
    reply, _, turns = converse(Desk("It is $179.", **choice))
    assert error in turns[1].text
    assert reply.text == Policy().fallback


SPANISH = "La habitación está reservada y cuesta ciento ochenta y nueve dólares."


def test_another_language_is_left_to_a_detector_that_reads_it():
    assert converse(Desk(SPANISH), Oracle(delay=0))[0].text == SPANISH
    assert converse(Desk(SPANISH, TRUE), Oracle({"nueve": 0}, delay=0))[0].text == TRUE


@pytest.mark.parametrize("detector", [None, "facts"])
def test_a_language_that_no_check_reads_is_not_shown(detector):
    assert converse(Desk(SPANISH), detector and load_detector(detector))[0].text == PLAIN


def test_through_the_openai_sdk_only_the_first_request_offers_tools():
    requests, booked = [], []

    class Server(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            call = {"type": "function", "function": {"name": "book", "arguments": '{"nights": 2}'}}
            body = json.dumps({"choices": [{"message": {"tool_calls": [call]}}]})
            if requests[-1].get("stream"):
                chunk = json.dumps({"choices": [{"delta": {"content": TRUE}}]})
                body = f"data: {chunk}\n\ndata: [DONE]\n\n"
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        client = AsyncOpenAI(base_url=f"http://127.0.0.1:{server.server_port}", api_key="none")
        reply, _, _ = converse(OpenAIModel(client, "any"), booked=booked)
        server.shutdown()
    assert (reply.text, booked) == (TRUE, [2])
    assert requests[0]["tools"][0]["function"]["parameters"]["required"] == ["nights"]
    assert "tools" not in requests[1]
