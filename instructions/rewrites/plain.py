"""Drafts that need no LLM. There is one only where it is sure to be sound."""

from collections import Counter
from collections.abc import Iterator, Sequence

from grounding.facts import extract
from grounding.text.sentences import split_sentences
from instructions.groups.mistakes import MIN_CALLS
from instructions.rewrites.causes import (
    SAME_CLAIM,
    Blame,
    Cause,
    Reader,
    is_general_statement,
    states,
    subject_of_tool,
)
from instructions.rewrites.checks import Sources, problems
from instructions.rewrites.edits import Edit, Line
from instructions.rewrites.examples import Example, plain_words
from instructions.rewrites.rule_words import BANS_INVENTION, BANS_NOT_KNOWING, INSISTS

ONLY_WHAT_IS_GIVEN = (
    "Do not invent facts, prices, policies or benefits, asked or unasked. State a policy or a "
    "benefit only as these instructions or a tool result give it. If neither gives the answer to a "
    "question, say that you do not have that information."
)
LOOK_IT_UP = (
    "Before you tell a caller anything about {subject}, call {tool}. Say only what it returns."
)


def plain_draft(
    examples: Sequence[Example], blame: Blame, reader: Reader, sources: Sources
) -> Edit | None:
    """A flag that nobody has confirmed may be a false alarm, and is no ground for an edit."""
    confirmed = [example for example in examples if example.mistake.confirmed]
    edits = _drafts(confirmed, blame, reader, sources) if confirmed else ()
    return next((edit for edit in edits if not problems(edit, sources)), None)


def _drafts(
    examples: list[Example], blame: Blame, reader: Reader, sources: Sources
) -> Iterator[Edit]:
    outline, cause = reader.outline, blame.cause
    if cause == Cause.WRONG and blame.lines:
        yield from _corrections(examples, blame.lines, outline.prompt)
    if cause == Cause.SILENT and (fact := _agreed_fact(examples, sources)):
        near = reader.closest(examples)
        after = near.number(outline.prompt) if near else outline.end_of_general_rules
        yield outline.adding(fact, after)
    if rule := _rule(examples, blame, sources):
        yield outline.adding(rule, outline.end_of_general_rules)


def _rule(examples: list[Example], blame: Blame, sources: Sources) -> str:
    """About behaviour, and only one that the prompt lacks.

    A misread result or an ignored rule gets none. "Take care" adds nothing, and a ban on one false
    sentence puts its words into the prompt, and lets its neighbours pass.
    """
    if blame.cause == Cause.SKIPPED and blame.tool:
        return LOOK_IT_UP.format(subject=subject_of_tool(blame.tool), tool=blame.tool)
    invents = blame.cause == Cause.SILENT or (
        blame.cause in (Cause.BROKEN, Cause.UNKNOWN) and _has_recurring_claim(examples, sources)
    )
    return ONLY_WHAT_IS_GIVEN if invents and not BANS_INVENTION.search(sources.prompt) else ""


def _corrections(examples: list[Example], lines: Sequence[Line], prompt: str) -> Iterator[Edit]:
    kept, wrong = lines[0].text(prompt), lines[-1].text(prompt)
    start, end = lines[-1]
    start += len(wrong) - len(wrong.lstrip("-*• "))
    if BANS_NOT_KNOWING.search(wrong) or INSISTS.search(wrong):
        yield Edit(start, end, ONLY_WHAT_IS_GIVEN)
        return
    said = {fact for example in examples for fact in example.false_facts}
    stale = [fact for fact in extract(wrong) if fact in said]
    if not stale and kept != wrong:
        yield Edit(end, end, f" This never overrides the rule “{kept.lstrip('-*• ')}”")
    elif len(stale) == 1:
        truths = [{x for x in y.true_facts if x.kind == stale[0].kind} for y in examples]
        agreed = set().union(*truths)
        if len(agreed) == 1 and sum(map(bool, truths)) >= MIN_CALLS:
            at = lines[-1].start
            yield Edit(at + stale[0].start, at + stale[0].end, agreed.pop().text)


def _agreed_fact(examples: list[Example], sources: Sources) -> str:
    """What reviewers wrote for most calls, word for word, and did not read from a tool."""
    counts = Counter(
        text
        for example in examples
        for text in {each.text for each in split_sentences(example.mistake.correction)}
        if is_general_statement(text) and plain_words(text) & example.subject
    )
    for text, count in counts.most_common(1):
        words = plain_words(text)
        is_looked_up = any(2 * len(words & plain_words(x)) > len(words) for x in sources.results)
        corrected = sum(bool(example.mistake.correction) for example in examples)
        if count >= max(MIN_CALLS, SAME_CLAIM * corrected) and not is_looked_up:
            return text
    return ""


def _has_recurring_claim(examples: list[Example], sources: Sources) -> bool:
    """A statement about the business that was confirmed false, word for word, in several calls."""
    claims = Counter(x.mistake.sentence for x in examples if _is_wholly_false(x))
    recurring = [example for example in examples if claims[example.mistake.sentence] > 1]
    return bool(recurring) and not any(states(known, recurring[0]) for known in sources.sentences)


def _is_wholly_false(example: Example) -> bool:
    """With a wrong figure alone, the next one may be as wrong, or this one true tomorrow."""
    sentence, least = example.mistake.sentence, 3 if example.false_facts else 2
    is_one = len(split_sentences(sentence)) == 1 and is_general_statement(sentence)
    return is_one and len(plain_words(example.false_words)) >= least
