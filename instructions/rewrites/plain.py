"""Drafts that need no LLM. There is one only where it is sure to be sound."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from grounding.facts import FactKind, extract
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
    "Do not invent facts, prices, policies or benefits. If neither these instructions nor a tool "
    "result gives the answer, say that you do not have that information."
)
LOOK_IT_UP = (
    "Before you tell a caller anything about {subject}, call {tool}. Say only what it returns."
)
COUNT = (
    "When you give a count from the result of {tool}, go through its entries one by one, and count "
    "only those that meet the condition that was asked about."
)
COPY = (
    "When you answer from the result of {tool}, find the entry for exactly what was asked about, "
    "and give its value as it stands there."
)
ADD_UP = (
    "Before you quote a total, take each of its parts from the tool results or these instructions, "
    "check that none is missing or counted twice, and add them up. Give the parts with the total."
)
TOTAL = re.compile(r"\b(?:total|altogether|in all|comes to)\b.*\d", re.I)
ATTRIBUTION = re.compile(
    r"(?:(?:as )?per|according to|under|yes|no|well|sure|also)\b[^,]{0,40}, ", re.I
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
    for rule in _rules(examples, blame, sources):
        yield outline.adding(rule, outline.end_of_general_rules)


def _rules(examples: list[Example], blame: Blame, sources: Sources) -> Iterator[str]:
    """About behaviour. They state no fact."""
    general = "" if BANS_INVENTION.search(sources.prompt) else ONLY_WHAT_IS_GIVEN
    if blame.cause == Cause.SKIPPED and blame.tool:
        yield LOOK_IT_UP.format(subject=subject_of_tool(blame.tool), tool=blame.tool)
    elif blame.cause == Cause.MISREAD:
        kinds = Counter(fact.kind for example in examples for fact in example.false_facts)
        if 2 * sum(bool(TOTAL.search(x.mistake.sentence)) for x in examples) > len(examples):
            yield ADD_UP
        elif blame.tool:
            rule = COUNT if 2 * kinds[FactKind.NUMBER] > kinds.total() else COPY
            yield rule.format(tool=blame.tool)
    elif blame.cause in (Cause.SILENT, Cause.BROKEN, Cause.UNKNOWN):
        if claim := _recurring_claim(examples, sources):
            yield f"{general} Never say that {claim}.".strip()
        if general and blame.cause == Cause.SILENT:
            yield general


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


def _recurring_claim(examples: list[Example], sources: Sources) -> str:
    """A statement about the business that was confirmed false, word for word, in several calls."""
    claims = Counter(x.mistake.sentence for x in examples if _is_wholly_false(x))
    for sentence, count in claims.most_common(1):
        example = next(x for x in examples if x.mistake.sentence == sentence)
        if count > 1 and not any(states(known, example) for known in sources.sentences):
            lead = ATTRIBUTION.match(sentence)
            first, _, rest = sentence[lead.end() if lead else 0 :].rstrip(".!").partition(" ")
            is_name = not first[1:].islower() or re.search(
                rf"[a-z] {re.escape(first)}\b", sources.prompt
            )
            return f"{first if is_name and len(first) > 1 else first.lower()} {rest}"
    return ""


def _is_wholly_false(example: Example) -> bool:
    """With a wrong figure alone, the next one may be as wrong, or this one true tomorrow."""
    sentence, least = example.mistake.sentence, 3 if example.false_facts else 2
    is_one = len(split_sentences(sentence)) == 1 and is_general_statement(sentence)
    return is_one and len(plain_words(example.false_words)) >= least
