"""Against a real server: `scripts/llama-server.sh .venv/bin/pytest` and this file's path."""

import os
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from pydantic import BaseModel

from grounding.detector import Case, Context, Judgement
from grounding.judge.llm_judge import LlmJudge
from grounding.llm import BadReply, Client, Request, Server
from grounding.schema import Turn
from tests.service import free_port, wait_for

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


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """The same model behind Ollama, with a window that is no power of two."""
    if not shutil.which("ollama"):
        pytest.skip("ollama is not on the PATH.")
    home = tmp_path_factory.mktemp("ollama")
    (home / "Modelfile").write_text(f"FROM {os.environ['LLAMA_WEIGHTS']}\nPARAMETER num_thread 1")
    host = f"127.0.0.1:{free_port()}"
    settings = {"OLLAMA_HOST": host, "OLLAMA_CONTEXT_LENGTH": "1500", "OLLAMA_NO_CLOUD": "1"}
    options = {"env": os.environ | settings | {"HOME": str(home)}, "cwd": home}
    with subprocess.Popen(["ollama", "serve"], **options) as process:
        try:
            wait_for(lambda: not subprocess.run(["ollama", "list"], **options).returncode)
            subprocess.run(["ollama", "create", "small"], check=True, **options)
            yield Client(Server(f"http://{host}/v1", "small", timeout=600, concurrency=1))
        finally:
            process.terminate()


class Choice(BaseModel):
    yes: bool


def test_ollama_obeys_the_token_limit(ollama):
    test_the_server_obeys_the_token_limit(ollama)


def test_ollama_is_believed_only_when_it_read_everything(ollama):
    def ask(*lengths):
        messages = [{"role": "user", "content": "The sky is blue. " * n} for n in lengths]
        return ollama.ask(Request(messages, Choice.model_validate_json, Choice, max_tokens=20))

    assert ask(200)
    for lengths in [(310,), (290, 20)]:
        with pytest.raises(BadReply, match="only part of the request"):
            ask(*lengths)
