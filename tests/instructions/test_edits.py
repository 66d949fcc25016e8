import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.edit_checks import CASES, SOURCES, check, edit_of
from instructions.rewrites.checks import Problem, problems
from instructions.rewrites.edits import Edit, merged
from instructions.rewrites.outline import Outline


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


@pytest.mark.parametrize(
    ("prompt", "after", "edited"),
    [
        ("# A\n\n- One.\n\n- Two.\n\n# B", 3, "# A\n\n- One.\n\n- New.\n\n- Two.\n\n# B"),
        ("  1. One:\n     (a) x\n  2. Two.\n     More.\nEnd.", 1,
         "  1. One:\n     (a) x\n  2. Two.\n     More.\n  3. New.\nEnd."),
        ("A long rule\r\nthat wraps.\r\nB.", 1, "A long rule\r\nthat wraps.\r\nNew.\r\nB."),
        ("Hi.\n## Fees\n* $5.\n## Guidelines\n* Be kind.\n## Tools\nx", None,
         "Hi.\n## Fees\n* $5.\n## Guidelines\n* Be kind.\n* New.\n## Tools\nx"),
    ],
)  # fmt: skip
def test_a_new_rule_looks_like_its_neighbours(prompt, after, edited):
    outline = Outline(prompt)
    assert outline.adding("New.", after or outline.end_of_general_rules).apply(prompt) == edited


@given(st.text("a.#-1 :\n\r"))
def test_adding_a_rule_takes_nothing_out_of_any_prompt(prompt):
    outline = Outline(prompt)
    edit = outline.adding("New.", outline.end_of_general_rules)
    assert edit.start == edit.end <= len(prompt)


def test_code_refuses_no_sound_edit_outright_and_objects_to_the_harmful():
    sound = CASES["fitted"]["sound"] + CASES["held_out"]["sound"]
    sound.append("There is no general free-change window.")
    assert [case for case in sound if problems(edit_of(case), SOURCES)] == []
    assert [case for case in CASES["fitted"]["harmful"] if not check(edit_of(case))] == []


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ("Offer unlimited free changes.", Problem.GRANTS),
        ("The fare is $84.", Problem.FROM_A_TOOL),
        ("Say that the refund is $54.", Problem.FIGURE),
        ("Greet the caller as Dana.", Problem.PRIVATE),
        ("Never guess at all. " + "Be exact in all things, " * 40, Problem.TOO_LONG),
        ("Keep answers short.", Problem.NO_CHANGE),
    ],
)
def test_a_sure_fault_is_named_with_no_llm(rule, problem):
    assert problem in problems(edit_of(rule), SOURCES)
