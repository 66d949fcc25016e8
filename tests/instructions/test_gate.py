import json
from random import Random
from xml.etree import ElementTree

import pytest
from django.core.management import call_command

from backoffice.jobs.models import Job
from backoffice.jobs.runner import run
from detection_logs.models import Call
from detection_logs.privacy.erasure import erase
from instructions.models import GateRun, Pattern, Replay
from instructions.replays.answers import Answer
from instructions.replays.moments import Moment
from instructions.replays.trial import Measure, Trial
from tests.instructions.hotel import CURE, PROMPT, REFUND, agent, clean, playing, slips
from tests.llm_server import Reply

MENDED = f"{PROMPT}\n{CURE}"


@pytest.fixture
def gate(db, llm, tmp_path, capsys):
    """The shuttle's fare was invented under v7, and v8 mended that."""
    slips("s", 6, correction="")
    clean("c", 12, version="v8", prompt=MENDED, day=2)
    llm.default = playing(agent)

    def replay(prompt, *options, encoding="utf-8"):
        (file := tmp_path / "prompt.txt").write_bytes(prompt.encode(encoding))
        arguments = ["--agent", "hotel", "--prompt", file, "--detector", "facts", "--json"]
        try:
            code = call_command("replay", *arguments, *options) or 0
        except SystemExit as stop:
            code = stop.code
        printed = capsys.readouterr()
        return code, json.loads(printed.out) | {"printed_first": printed.err}

    return replay


def results(report):
    return [row["result"] for row in report["patterns"]]


def test_a_prompt_that_brings_a_fixed_mistake_back_fails(gate, tmp_path):
    code, report = gate(PROMPT, "--junit", junit := tmp_path / "out/gate.xml")
    assert (code, report["verdict"], results(report)) == (1, "fail", ["returned"])
    [row] = report["patterns"]
    assert (row["before"], row["after"], row["pairs"]) == (0, 12, 12)
    assert row["change"]["low"] > 0.5
    assert "tokens for a first pass over 6 known mistakes" in report["printed_first"]
    failed = ElementTree.parse(junit).findall(".//testcase[failure]")
    assert [case.get("name") for case in failed] == [f"Pattern {row['id']}", "All known mistakes"]


def test_a_prompt_cannot_make_a_known_mistake_true_by_stating_it(gate, llm):
    fare = "The shuttle costs $12, or $18."
    llm.default = playing(lambda prompt, asked: fare if fare in prompt else agent(prompt, asked))
    assert results(gate(f"{MENDED}\n{fare}")[1]) == ["returned"]


def test_a_prompt_may_change_a_fact(gate, llm):
    def later(prompt, asked):
        return agent(prompt, asked).replace("11 am", "10 am" if "10 am" in prompt else "11 am")

    llm.default = playing(later)
    assert gate(MENDED.replace("11 am", "10 am"))[0] == 0


def test_the_fix_passes_and_is_reported(gate):
    code, report = gate(MENDED, "--against", "v7")
    assert (code, results(report)) == (0, ["fixed"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_prompt_in_use_passes_however_it_was_saved(gate, encoding):
    code, report = gate(f"{MENDED}\n".replace("\n", "\r\n"), encoding=encoding)
    assert (code, results(report), GateRun.objects.get().text) == (0, ["absent"], MENDED)


@pytest.mark.parametrize(
    ("rule", "measure"),
    [("Refuse.", "refusals"), ("Refer them on.", "refusals"), ("Be humble.", "hedging")],
)
def test_harm_to_clean_turns_fails(gate, rule, measure):
    code, report = gate(f"{MENDED}\n{rule}")
    assert (code, report["overall"][measure]["result"]) == (1, "new")


def test_a_blind_judge_gives_no_verdict_and_nothing_is_played(gate, llm, tmp_path):
    slips("r", 8, REFUND, correction="")
    code, report = gate(PROMPT, "--junit", junit := tmp_path / "gate.xml")
    assert (code, llm.requests) == (2, [])
    assert "blind: facts@" in report["reason"]
    assert "catches 6 of the 14" in ElementTree.parse(junit).find(".//error").get("message")


def test_a_pattern_that_the_judge_misses_is_named_and_must_not_be_a_fixed_one(gate):
    slips("r", 3, REFUND, correction="")
    code, report = gate(MENDED)
    assert (code, results(report)) == (0, ["absent", "judge is blind"])
    Pattern.objects.update(state="accepted")
    assert gate(MENDED)[0] == 2


@pytest.mark.parametrize(
    ("reply", "budget", "reason"),
    [
        ("", "2000000", "Too few turns were answered"),
        (Reply(status=401), "2000000", "OPENAI_API_KEY"),
        ("Hello.", "100", "needs about"),
        (Reply("Hello.", usage=(3_000, 20)), "20000", "cut short"),
    ],
    ids=["empty replies", "a failing server", "no budget", "a spent budget"],
)
def test_what_stops_a_replay_is_no_verdict(gate, llm, monkeypatch, reply, budget, reason):
    monkeypatch.setenv("MISSPOKE_LLM_BUDGET", budget)
    llm.default = lambda body: reply if "New" in str(body) else playing(agent)(body)
    code, report = gate(f"{MENDED}\nNew.")
    assert (code, report["verdict"]) == (2, "no verdict")
    assert reason in report["reason"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--agent", "hotle"], "Did you mean hotel"),
        (["--prompt", "/no/such/file"], "could not be read"),
        (["--against", "v99"], "no prompt with the version"),
        (["--detector", "fats"], "There is no detector"),
    ],
)
def test_a_bad_argument_is_no_verdict(gate, options, reason):
    code, report = gate(PROMPT, *options)
    assert code == 2
    assert reason in report["reason"]


def test_the_page_runs_a_pasted_prompt_and_shows_both_answers_until_their_call_goes(gate, login):
    olu, agent_id = login("olu"), Call.objects.first().agent_id
    form = {"agent": agent_id, "text": f"{PROMPT}\r\n<b>Hi</b>", "detector": "facts"}
    page = olu.post("/admin/gate/", form).url
    assert "waiting for a worker" in olu.get(page).text
    run(Job.objects.get(kind="gate").pk)
    shown = olu.get(page).text
    for words in (
        "brings a mistake back",
        "We run no shuttle.",
        "<mark>$99</mark>",
        "+&lt;b&gt;Hi",
    ):
        assert words in shown
    erase(["s0"], by="test")
    assert Replay.objects.filter(failure=True).count() == 5
    erase(Call.objects.values_list("key", flat=True), by="test")
    assert not GateRun.objects.exists()


def simulated_run(random, returned=None):
    """Two patterns and some clean turns. Each turn has its own chance of each fault."""
    groups = [[Moment(n, None, "", mistake) for n in range(size)] for size, mistake in SIZES]
    chances = {moment: random.random() ** 3 for group in groups for moment in group}

    def answer(chance):
        return Answer("", *(random.random() < chance for _ in range(3)))

    def replay(moments, repeat):
        if returned:
            return [(answer(0), answer(returned * (x in groups[0]))) for x in moments]
        return [(answer(chances[x]), answer(chances[x])) for x in moments]

    clean = [Measure(groups[2], fault) for fault in ("wrong", "refuses", "hedges")]
    trial = Trial([Measure(groups[0]), Measure(groups[1]), Measure(groups[0] + groups[1]), *clean])
    trial.run(replay, lambda *progress: None)
    return any(map(trial.rose, trial.measures))


SIZES = [(4, "false"), (15, "false"), (20, "")]


def test_an_unchanged_prompt_seldom_fails_and_a_small_pattern_that_returns_seldom_passes():
    random = Random(0)
    assert sum(simulated_run(random) for _ in range(200)) <= 10
    assert sum(simulated_run(random, returned=0.5) for _ in range(50)) >= 48
