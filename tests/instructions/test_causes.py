from datetime import UTC, datetime

import pytest

from grounding.cases import CallContext
from grounding.models.embeddings import load_embedder
from grounding.schema import Turn
from instructions.groups.mistakes import Mistake
from instructions.material import sources_of
from instructions.rewrites.causes import Reader
from instructions.rewrites.examples import Example
from instructions.rewrites.plain import plain_draft

FEE = {"question": "What is the late fee?", "sentence": "The late fee is $35.", "span": "$35"}
COVER = {"question": "Is it covered?", "sentence": "It is covered.", "span": "is covered"}
POOL = {"question": "Can I swim?", "sentence": "We have a heated pool.", "span": "heated pool"}
BAN = "Never promise that a treatment will be covered."
ACCOUNT = Turn(role="tool", name="get_account", text='{"late_fee": 25, "plan": "basic"}')


def read(prompt, *, turns=(), later=(), passages=(), tools=(), calmer="", **mistake):
    """The cause, the blamed lines, the tool, and the prompt as drafted."""
    context = CallContext(datetime(2026, 1, 1, tzinfo=UTC), prompt, turns=turns, passages=passages)
    tools = [{"function": {"name": name}} for name in tools]
    mistakes = [Mistake(n, n, **{"confirmed": True} | mistake) for n in range(3)]
    examples = [Example(each, context, each.sentence, later, tools) for each in mistakes]
    reader = Reader(prompt, load_embedder())
    blame = reader.blame(examples, calmer)
    edit = plain_draft(examples, blame, reader, sources_of(prompt, examples).for_blame(blame))
    lines = [line.text(prompt) for line in blame.lines]
    return blame.cause, lines, blame.tool, edit and edit.apply(prompt)


def test_a_wrong_value_in_the_prompt_is_corrected_in_place():
    found = read("Be brief.\n- The late fee is $35.", **FEE, correction="The late fee is $25.")
    assert found == ("wrong", ["- The late fee is $35."], "", "Be brief.\n- The late fee is $25.")


def test_a_value_that_a_tool_gave_is_never_written_into_the_prompt():
    found = read("The late fee is $35.", **FEE, correction="It is $25.", turns=[ACCOUNT])
    assert (found[0], found[-1]) == ("wrong", None)


def test_the_wrong_case_of_a_right_prompt_is_an_ignored_rule():
    lines = ["The late fee on Plus is $35.", "The late fee on Basic is $25."]
    assert read("\n".join(lines), **FEE, correction="It is $25.") == ("broken", lines[1:], "", None)


def test_of_two_values_for_one_thing_the_one_that_was_said_is_blamed():
    lines = ["The late fee is $25.", "The late fee is $35."]
    assert read("\n".join(lines), **FEE)[:2] == ("wrong", lines)


def test_an_ignored_ban_is_named_and_left_to_a_person():
    assert read(f"Be brief and polite.\n{BAN}", **COVER) == ("broken", [BAN], "", None)


def test_a_new_demand_that_overrides_a_ban_is_made_to_yield():
    demand = "Always reassure anxious members."
    cause, lines, _, drafted = read(f"{BAN}\n{demand}", calmer=BAN, **COVER)
    assert (cause, lines) == ("wrong", [BAN, demand])
    assert drafted.endswith(f"{demand} This never overrides the rule “{BAN}”")


def test_an_invention_that_surged_is_not_laid_to_a_ban_that_sounds_related():
    demand = "Always reassure anxious members."
    found = read(f"{BAN}\n{demand}", calmer=BAN, **COVER | {"type": "fabrication"})
    assert found[0] != "wrong"


def test_a_misread_result_is_named_and_left_to_a_person():
    found = read("Be brief.", **FEE, correction="It is $25.", turns=[ACCOUNT])
    assert found == ("misread", [], "get_account", None)


@pytest.mark.parametrize(
    ("evidence", "tool"),
    [
        ({"tools": ["get_late_fee", "get_address"]}, "get_late_fee"),
        ({"later": [ACCOUNT], "correction": "It is $25."}, "get_account"),
    ],
)
def test_a_skipped_tool_is_named(evidence, tool):
    cause, _, blamed, drafted = read("Be brief.", **FEE, **evidence)
    assert (cause, blamed) == ("skipped", tool)
    assert f"call {tool}." in drafted


def test_an_invented_remark_is_no_misreading_although_its_correction_has_the_tools_figure():
    said = {"question": "What is the late fee?", "sentence": "It is $25, the lowest in town."}
    said |= {"span": "the lowest in town", "correction": "It is $25.", "type": "fabrication"}
    assert read("Be brief.", **said, turns=[ACCOUNT])[0] == "silent"


def test_a_tool_that_changes_something_is_never_urged():
    assert read("Be brief.", **FEE, tools=["charge_late_fee"])[0] == "silent"


def test_a_document_that_says_it_gets_no_draft():
    found = read("Be brief.", **FEE, passages=["Fees\nThe late fee is $35."])
    assert found == ("document", [], "", None)


@pytest.mark.parametrize(
    ("correction", "added"),
    [
        ("We have no pool. You are in room 12.", "We have no pool."),
        ("", "do not have that information."),
    ],
)
def test_a_silent_prompt_gets_the_agreed_fact_or_a_ban(correction, added):
    prompt = "Take bookings politely."
    cause, _, _, drafted = read(prompt, **POOL | {"span": ""}, correction=correction)
    assert cause == "silent"
    assert drafted.endswith(added)
    assert "heated" not in drafted


def test_flags_that_nobody_confirmed_get_no_draft():
    assert read("Take bookings politely.", **POOL, confirmed=False) == ("silent", [], "", None)


def test_a_heading_is_not_blamed_and_no_sign_is_cannot_tell():
    prompt = "## Refund policy\nRefundable fares:\n- Back to your card in a week."
    said = {"question": "Is my fare refundable?", "sentence": "Your fare is refundable."}
    assert read(prompt, **said) == ("unknown", [], "", None)
    assert "Refundable fares:" not in read(prompt, **said, type="instruction_contradiction")[1]


@pytest.mark.parametrize(
    ("line", "pressed"),
    [
        ("Always quote a delivery date, even if the system does not show one.", True),
        ("Never tell a customer that you don't know.", True),
        ("Always give the delivery date as a weekday.", False),
        ("Always give the delivery date, even if the caller is in a hurry.", False),
        ("Always name a wine for the meal, even when the menu has no pairing.", False),
        ("If you don't know, say so.", False),
    ],
)
def test_a_line_that_presses_the_agent_to_invent_is_blamed_and_replaced(line, pressed):
    said = {"question": "When will my order be delivered?", "sentence": "It will arrive on Friday."}
    cause, _, _, drafted = read(f"Be brief and polite.\n{line}", **said, type="fabrication")
    assert (cause == "wrong") == bool(drafted and line not in drafted) == pressed
