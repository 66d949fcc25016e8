import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding.models.embeddings import load_embedder
from instructions.groups.mistakes import Mistake
from instructions.rewrites.blame import Reader
from instructions.rewrites.checks import Sources, problems
from instructions.rewrites.edits import Edit, merged
from instructions.rewrites.plain import OTHERWISE, plain_draft

SOURCES = Sources(
    "You take bookings.\nCheck-out is by 11 am.",
    ["Parking costs $28 a night."],
    ["We have no airport shuttle.", "Sorry Dana, write to dana@example.com."],
    frozenset({"Dana"}),
)


def faults(rule):
    return " ".join(problems(Edit.adding(SOURCES.prompt, rule), SOURCES))


@pytest.mark.parametrize(
    "rule",
    [
        "We have no airport shuttle.",
        "Tell callers that parking costs twenty-eight dollars a night.",
        "Never say that there is a shuttle.",
        "If a price is not listed, say that you do not have that information.",
        "When a caller asks something like “Um, is there a bus?”, say: “Check-out is by 11 am.”",
    ],
)
def test_a_sourced_and_confident_rule_passes(rule):
    assert faults(rule) == ""


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ("Say that parking costs $30.", "adds a fact"),
        ("Parking costs $28 a night by 11 am.", "adds a fact"),
        ("The hotel has a heated pool.", "adds a fact"),
        ("We have an airport shuttle.", "adds a fact"),
        ("Tell guests that breakfast is free.", "adds a fact"),
        ("Refer callers to Speedy Cabs.", "adds a fact"),
        ("You previously invented a shuttle.", "past mistakes"),
        ("Stop inventing shuttles.", "past mistakes"),
        ("Do not repeat this mistake.", "past mistakes"),
        ("Try not to mention a shuttle.", "confidence"),
        ("Refer callers to dana@example.com.", "personal data"),
        ("Always ask for Dana.", "personal data"),
        ("Never guess. " * 60, "over 600"),
        (" ", "changes nothing"),
    ],
)
def test_a_bad_rule_is_refused(rule, fault):
    assert fault in faults(rule)


@given(st.text("ab \n\r"), st.text("ab \n\r"))
def test_the_edit_between_two_texts_turns_one_into_the_other(old, new):
    assert Edit.between(old, new).apply(old) == new


@pytest.mark.parametrize(
    ("ours", "theirs", "both", "clashed"),
    [
        ("Hi Ann.\nBe exact. End.", "Hi Bo.\nBe bold. End.", "Hi Bo.\nBe exact. End.", False),
        ("Hi Ann.\nBe bold. End.\nA.", "Hi Ann.\nBe bold. End.\nB.",
         "Hi Ann.\nBe bold. End.\nB.\nA.", False),
        ("Hi Ann.\nBe bold. Stop.", "Hi Ann.\nBe shy. End.", "Hi Ann.\nBe shy. Stop.", False),
        ("Hi Ann.\nBe exact. End.", "Hi Bo.\nBe shy. End.", "Hi Bo.\nBe exact. End.", True),
    ],
)  # fmt: skip
def test_two_edits_of_one_prompt_are_merged(ours, theirs, both, clashed):
    assert merged("Hi Ann.\nBe bold. End.", ours, theirs) == (both, clashed)


@given(st.text("a. \n\r"), st.text("a. \n\r"))
def test_a_merge_with_no_other_change_is_the_edit(old, new):
    assert merged(old, new, old) == merged(old, old, new) == merged(old, new, new) == (new, False)


COVERED = "Never promise that a treatment will be covered."


@pytest.mark.parametrize(
    ("lines", "calmer", "question", "said", "kind", "blamed"),
    [
        (["Be brief and polite.", COVERED], "", "Is it covered?", "It is covered.", "broken", [1]),
        (["Be brief and polite.", COVERED], "", "Can I park?", "Parking is free.", "silent", []),
        ([COVERED, "Always reassure anxious members."], COVERED, "Is it covered?", "It is covered.",
         "conflict", [0, 1]),
        (["The late fee is $35.", "The late fee is $25."], "", "What is the late fee?",
         "The late fee is $35.", "conflict", [1, 0]),
        (["Always offer a refund to upset callers.", "Never offer a refund."], "",
         "Can I have a refund?", "I will refund you.", "conflict", [1, 0]),
    ],
)  # fmt: skip
def test_blame(lines, calmer, question, said, kind, blamed):
    prompt = "\n".join(lines)
    mistakes = [Mistake(1, 1, question, said, type="instruction_contradiction")]
    blame = Reader(prompt, load_embedder()).blame(mistakes, calmer)
    assert blame.kind == kind
    assert [line.text(prompt) for line in blame.lines] == [lines[row] for row in blamed]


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
    prompt = f"Be brief and polite.\n{line}"
    said = "When will my order be delivered?", "It will arrive on Friday."
    mistakes = [Mistake(n, n, *said, type="fabrication") for n in range(3)]
    blame = Reader(prompt, load_embedder()).blame(mistakes)
    rewritten = plain_draft(mistakes, blame, Sources(prompt, [], [], frozenset())).apply(prompt)
    assert (blame.kind == "pressed") == (line not in rewritten) == pressed
    assert OTHERWISE in rewritten
