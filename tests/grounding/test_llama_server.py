"""Against a real server: `scripts/llama-server.sh .venv/bin/pytest` and this file's path."""

import os
from datetime import UTC, datetime

import pytest

from grounding.detector import Case, Context, Judgement
from grounding.judge.llm_judge import LlmJudge
from grounding.llm import BadReply, Client, Request, Server
from grounding.schema import Turn

pytestmark = pytest.mark.skipif(
    not os.environ.get("LLAMA_SERVER_URL"), reason="Run through scripts/llama-server.sh."
)


@pytest.fixture
def client():
    return Client(Server(os.environ["LLAMA_SERVER_URL"], "any", timeout=600, concurrency=1))


def test_the_server_keeps_to_the_judges_schema(client):
    turns = [Turn(role="tool", name="get_plan", text='{"copay": 40}')]
    context = Context(datetime(2026, 6, 8, tzinfo=UTC), "Never offer refunds.", turns=turns)
    cases = [Case(context, said) for said in ("Your copay is $40.", "I can process your refund.")]
    for case, result in zip(cases, LlmJudge(client).judge(cases), strict=True):
        # So small a model may misquote. Any other failure is a fault in the plumbing.
        if isinstance(result, Judgement):
            assert result.span in case.sentence
        else:
            assert "not in the sentence" in result.reason
    assert client.store.tokens > 500


def test_the_server_obeys_the_token_limit(client):
    story = Request([{"role": "user", "content": "Tell a long story."}], str, max_tokens=4)
    with pytest.raises(BadReply, match="cut off"):
        client.ask(story)
