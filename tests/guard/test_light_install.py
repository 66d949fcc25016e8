"""The guard's own distribution, in an environment that has nothing else."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

from tests.service import ROOT

AGENT = """
import asyncio, sys
from importlib.util import find_spec

from grounding.loading import load_detector
from guard import Guard, Reporter
from guard.simulation import SimulatedSpeech, stream

assert not any(map(find_spec, "django celery scipy sklearn plotly onnxruntime".split()))
drafts = iter(["Let me check your plan for you. Your copay is $15.", "Your copay is $40."])
reporter = Reporter(*sys.argv[1:], spool="spool")

async def converse():
    guard = Guard(load_detector("facts"), reporter=reporter)
    async with guard.call("benefits", "Be exact.", id="c1") as call:
        call.add_caller("What is my copay?")
        call.add_tool("get_plan", {"copay_usd": 40})
        race = await call.answer(lambda messages: stream(next(drafts)), SimulatedSpeech())
        await race.settled()
        print(race.heard)

asyncio.run(converse())
assert reporter.close(timeout=60)
"""


def test_it_is_small_and_blocks_a_false_price_and_reports_it(service, tmp_path):
    uv, python = Path(sys.executable).with_name("uv"), tmp_path / "light/bin/python"
    subprocess.run(
        [uv, "venv", "--quiet", "--python", sys.executable, tmp_path / "light"], check=True
    )
    pins = ["--constraint", ROOT / "requirements.txt", "--refresh-package", "misspoke-guard"]
    subprocess.run(
        [uv, "pip", "install", "-q", "-p", python, *pins, ROOT / "deploy/guard"], check=True
    )
    assert sum(path.lstat().st_size for path in (tmp_path / "light").rglob("*")) < 150e6

    key = service.key()
    service.serve()
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [python, "-c", AGENT, service.url, key]
    heard = subprocess.check_output(command, cwd=tmp_path, env=clean, text=True)
    assert ("$40" in heard, "$15" in heard) == (True, False)
    _, call = service.request("/api/v1/calls/c1", key=key)
    [flag] = [each for each in call["turns"][-1]["verdicts"] if each["hallucination"]]
    assert (flag["span"], flag["outcome"]) == ("$15", "blocked")


def test_it_asks_for_the_same_versions_as_the_service():
    whole, light = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]
        for folder in ("", "deploy/guard")
    )

    def needs(project):
        extras = project["optional-dependencies"].values()
        return {*project["dependencies"], *(each for extra in extras for each in extra)}

    assert (light["version"], needs(light) - needs(whole)) == (whole["version"], set())
