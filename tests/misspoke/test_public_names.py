"""What a release's docs show keeps working, where it is and through no alias."""

import asyncio
import json
import re
import shlex
import subprocess
import textwrap
from pkgutil import resolve_name

import pytest
from django.core.management import get_commands, load_command_class
from django.urls import resolve

from guard.simulation import SimulatedSpeech
from tests.llm_server import LlmServer, Reply, verdict
from tests.service import ROOT

RELEASE = "92743ae"
NAMES = """
grounding:load_detector grounding.loading:load_detector grounding.cases:cases_of
grounding.detector:Context grounding.schema:Turn training.rewards:REWARDS misspoke.celery:app
guard:Gate guard:Guard guard:OpenAIModel guard:Policy guard:Reporter guard:Rules guard:Tool
guard:Topics guard.simulation:SimulatedSpeech guard.livekit:GuardedAgent
"""
COMMANDS = """
api_key audit compare demo detect documents draw dump erase export ingest move_to_postgres promote
rates serve suggest train
"""
ROUTES = """
/healthz /metrics /api/v1/docs /api/v1/calls /api/v1/calls/c1 /api/v1/verdicts /api/v1/labels
/api/v1/queue/next /api/v1/queue/skip /api/v1/rates /api/v1/erasures /api/v1/prompts
/api/v1/documents /api/v1/prompt /api/v1/traces /api/v1/logs /api/v1/webhooks/vapi
 /admin/review/
"""


@pytest.fixture(scope="module")
def manual():
    """The release's README and docs, as one text."""
    command = ["git", "grep", "-h", "", RELEASE, "--", "README.md", "docs/*.md"]
    shown = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if shown.returncode:
        pytest.skip(f"The history of this checkout lacks {RELEASE}.")
    return shown.stdout


def blocks(manual, language):
    return re.findall(rf"^```{language}\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)


def test_the_names_commands_and_routes_are_where_they_were():
    assert all(map(resolve_name, NAMES.split()))
    assert set(COMMANDS.split()) <= get_commands().keys()
    assert not [path for path in ROUTES.split() if resolve(path).route == "api/<path:route>"]


def test_every_setting_is_still_read(manual):
    source = subprocess.check_output(
        ["git", "grep", "-h", "[A-Z]_[A-Z]", "--", "*.py", ":!tests"], cwd=ROOT, text=True
    )
    names = set(re.findall(r"\b(?:MISSPOKE|EMAIL|OPENAI)_[A-Z_]*[A-Z]\b", manual))
    assert len(names) > 20
    unread = {name for name in names if name not in source and not name.endswith("_SECRET")}
    assert unread == {"MISSPOKE_AUDIT_NLI"}  # The audit uses no NLI now.


def test_every_command_line_still_parses(manual):
    lines = re.findall(r"^misspoke (.*)", "".join(blocks(manual, "sh")).replace("\\\n", ""), re.M)
    assert len(lines) > 20
    for line in lines:
        name, *arguments = shlex.split(re.split(r" [|>&]", line)[0], comments=True)
        command = load_command_class(get_commands()[name], name)
        command.create_parser("misspoke", name).parse_args(arguments)


def test_the_detector_example_runs(manual, capsys):
    [example] = [block for block in blocks(manual, "python") if "cases_of" in block]
    exec(example, {})
    assert capsys.readouterr().out.startswith("ninety")


def test_the_guard_and_gate_examples_run(manual, monkeypatch):
    guard, gate = (
        next(block for block in blocks(manual, "python") if mark in block)
        for mark in ("guard = Guard(", "gate = Gate(")
    )
    # The example's service is no real one, so nothing may be sent there.
    monkeypatch.setattr("guard.Reporter", lambda url, key: None)
    names = {"key": "k", "prompt": "Be brief.", "model_name": "m", "speech": SimulatedSpeech()}
    body = f"from guard import Gate, Tool\n{guard}\n{textwrap.indent(gate, '    ')}\nreturn reply"
    exec(f"async def main():\n{textwrap.indent(body, '    ')}", names)
    chunk = json.dumps({"choices": [{"index": 0, "delta": {"content": "Gladly."}}]})
    streamed = Reply(raw=f"data: {chunk}\n\ndata: [DONE]\n\n".encode())
    with LlmServer() as llm:
        llm.configure(monkeypatch)
        llm.default = lambda body: streamed if body.get("stream") else verdict()
        assert asyncio.run(names["main"]()).text == "Gladly."
