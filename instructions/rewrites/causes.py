"""Why a pattern happens, as far as its calls show without an LLM.

Each example is read alone, and needs a positive sign for a cause. Most must then agree.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from grounding.facts import Fact, extract
from grounding.models.embeddings import Embedder
from grounding.schema import Role, Type
from grounding.text.sentences import split_sentences
from grounding.text.words import stem_set
from instructions.groups.mistakes import commonest
from instructions.rewrites.edits import Line
from instructions.rewrites.examples import MAX_RESULT, Example, holds, plain_words
from instructions.rewrites.outline import Outline
from instructions.rewrites.rule_words import (
    BANS_INVENTION,
    BANS_NOT_KNOWING,
    FORBIDS,
    INSISTS,
    URGES,
)

AGREEMENT = 0.6
RELATED, ON_TOPIC = 0.4, 0.25
"""Closeness of a rule to the mistakes."""
SAME_SUBJECT, SAME_CLAIM = 0.5, 0.75
"""Shares of content words."""
QUOTED = re.compile(r"(?<!\w)['\"‘“](\w[^'\"‘’“”]{8,80}?)[.,]?['\"’”](?!\w)")
READS = re.compile(r"(?:get|search|list|find|check|look_?up|fetch|retrieve|query|read)[_A-Z-]")
"""A tool that changes nothing. No other may be blamed, or a draft would have it called more."""


class Cause(StrEnum):
    WRONG = "wrong"
    """The prompt says something wrong."""
    SILENT = "silent"
    BROKEN = "broken"
    """The agent ignored a rule."""
    MISREAD = "misread"
    SKIPPED = "skipped"
    DOCUMENT = "document"
    UNKNOWN = "unknown"


class Blame(NamedTuple):
    cause: Cause
    lines: tuple[Line, ...] = ()
    """Where two conflict, the one to keep and then the wrong one."""
    tool: str = ""


class Reader:
    """One prompt, read once for all of its agent's patterns."""

    def __init__(self, prompt: str, embedder: Embedder | None) -> None:
        self.outline, self._embedder = Outline(prompt), embedder
        self._rules = {line: line.text(prompt) for line in self.outline.rules}
        self._vectors = embedder.embed(list(self._rules.values())) if embedder else None

    def blame(self, examples: Sequence[Example], calmer_prompt: str = "") -> Blame:
        """`calmer_prompt` is an earlier version, under which the pattern was far rarer."""
        if not examples:
            return Blame(Cause.UNKNOWN)
        closeness = self._closeness(examples)
        near = [line for line, score in closeness.items() if score >= RELATED][:6]
        new = [x for x in closeness if calmer_prompt and self._rules[x] not in calmer_prompt]
        if lines := self._pressing(examples, closeness) or self._conflict(examples, near, new):
            return Blame(Cause.WRONG, lines)
        votes = [next(self._signs(example, near), Blame(Cause.UNKNOWN)) for example in examples]
        cause, count = Counter(vote.cause for vote in votes).most_common(1)[0]
        is_unclear = cause == Cause.UNKNOWN or (cause == Cause.SILENT and new)
        if is_unclear or count < AGREEMENT * len(votes):
            return Blame(Cause.UNKNOWN, tuple(new[:3]))
        blame, count = Counter(vote for vote in votes if vote.cause == cause).most_common(1)[0]
        return blame if 2 * count >= len(votes) else Blame(cause)

    def closest(self, examples: Sequence[Example]) -> Line | None:
        return next((x for x, score in self._closeness(examples).items() if score >= RELATED), None)

    def _signs(self, example: Example, near: list[Line]) -> Iterator[Blame]:
        """The surest first."""
        mistake, rules = example.mistake, self._rules
        if mistake.confirmed:
            stating = (line for line, text in rules.items() if self._misleads(text, example))
            yield from (Blame(Cause.WRONG, (line,)) for line in stating)
            if any(states(x, example) for x in _documents(example)):
                yield Blame(Cause.DOCUMENT)
        for quote in QUOTED.findall(mistake.note):
            if " " in quote and quote.casefold() not in example.said.casefold():
                quoted = (x for x, text in rules.items() if quote.casefold() in text.casefold())
                yield from (Blame(Cause.BROKEN, (line,)) for line in quoted)
        if tool := _misread(example):
            yield Blame(Cause.MISREAD, tool=tool)
        yield from (Blame(Cause.BROKEN, (x,)) for x in near if _breaks(example, rules[x]))
        if tool := _skipped(example):
            yield Blame(Cause.SKIPPED, tool=tool)
        if mistake.type == Type.INSTRUCTION_CONTRADICTION:
            yield from (Blame(Cause.BROKEN, (line,)) for line in near)
        elif self._is_unheard_of(example):
            bans = (line for line, text in rules.items() if BANS_INVENTION.search(text))
            yield from (Blame(Cause.BROKEN, (line,)) for line in bans)
            yield Blame(Cause.SILENT)

    def _misleads(self, rule: str, example: Example) -> bool:
        """If the prompt has the right value too, the agent took the wrong one of its cases."""
        others = (text for text in self._rules.values() if example.subject & stem_set(text))
        return states(rule, example) and not any(example.true_facts & {*extract(x)} for x in others)

    def _is_unheard_of(self, example: Example) -> bool:
        """It makes a claim, and nothing that the agent could see has much of its subject."""
        mistake, prompt = example.mistake, self.outline.prompt
        if not prompt.strip() or not (mistake.span or is_general_statement(mistake.sentence)):
            return False
        seen = [stem_set(prompt), *(plain_words(turn.text) for turn in example.results)]
        words = plain_words(mistake.span) or example.subject
        return len(words.difference(*seen)) >= (1 if len(words) <= 2 else 2)

    def _closeness(self, examples: Sequence[Example]) -> dict[Line, float]:
        """The cosine with the mistakes, plus a share for shared words. The closest come first."""
        if not self._rules:
            return {}
        texts = [f"{x.mistake.question} {x.mistake.sentence} {x.mistake.note}" for x in examples]
        counts = Counter(word for text in texts for word in stem_set(text))
        shared = [sum(counts[word] for word in stem_set(rule)) for rule in self._rules.values()]
        sizes = [len(stem_set(rule)) for rule in self._rules.values()]
        overlap = np.array(shared) / len(examples) / np.sqrt(sizes)
        scores = 1.2 * overlap
        if self._embedder and self._vectors is not None:
            centre = self._embedder.embed(texts).mean(axis=0)
            scores = self._vectors @ centre / np.linalg.norm(centre) + 0.3 * overlap
        return dict(sorted(zip(self._rules, scores, strict=True), key=lambda pair: -pair[1]))

    def _pressing(
        self, examples: Sequence[Example], closeness: dict[Line, float]
    ) -> tuple[Line, ...]:
        """A line that demands an answer where the agent has none, so that it invents one."""
        if _are_inventions(examples):
            for line, score in closeness.items():
                text = self._rules[line]
                if BANS_NOT_KNOWING.search(text) or (score >= ON_TOPIC and INSISTS.search(text)):
                    return (line,)
        return ()

    def _conflict(
        self, examples: Sequence[Example], near: list[Line], new: list[Line]
    ) -> tuple[Line, ...]:
        said, rules = {fact for example in examples for fact in example.false_facts}, self._rules
        for kept in near:
            for followed in near:
                if kept != followed and _opposed(rules[kept], rules[followed], said):
                    return kept, followed
        if _are_inventions(examples):
            return ()  # It went against no rule, so a ban that sounds related is not its cause.
        ban = next((line for line in near if FORBIDS.search(rules[line])), None)
        urging = [line for line in new if line != ban and URGES.search(rules[line])]
        return (ban, urging[0]) if ban and len(urging) == 1 else ()


def _are_inventions(examples: Sequence[Example]) -> bool:
    return commonest(example.mistake.type for example in examples) == Type.FABRICATION


def is_general_statement(sentence: str) -> bool:
    """It is about no one caller or call."""
    personal = re.search(r"\b(?:I|my|me|you|your)\b|\?", sentence, re.I)
    return not personal and sentence.rstrip().endswith((".", "!")) and len(sentence.split()) > 2


def states(source: str, example: Example) -> bool:
    """Whether one sentence of a source makes the same claim as the false one."""
    words, facts = example.subject, example.false_facts
    if facts and example.mistake.span:
        shared = words & plain_words(source)
        is_about = len(shared) >= max(1, SAME_SUBJECT * min(len(words), len(plain_words(source))))
        return is_about and not FORBIDS.search(source) and facts <= set(extract(source))
    return (
        len(words & stem_set(source)) >= max(2, SAME_CLAIM * len(words))
        and bool(FORBIDS.search(source)) == bool(FORBIDS.search(example.mistake.sentence))
        and facts <= set(extract(source))
        and is_general_statement(example.mistake.sentence)
    )


def _documents(example: Example) -> Iterator[str]:
    """The sentences of the knowledge base and of retrieved prose, unless one has the truth."""
    prose = [turn.text for turn in example.results if not turn.text.lstrip().startswith(("{", "["))]
    texts = [text[:MAX_RESULT] for text in (*example.context.passages, *prose)]
    if not any(holds(text, fact) for text in texts for fact in example.true_facts):
        yield from (sentence.text for text in texts for sentence in split_sentences(text))


def _misread(example: Example) -> str:
    """The latest tool that gave the truth, or is on the subject and lacks the false value."""
    mistake, results = example.mistake, example.results[::-1]
    # The correction of an invented remark repeats the true part of the answer, figures and all.
    is_remark = mistake.type == Type.FABRICATION and not example.false_facts
    for turn in () if is_remark else results:
        if any(holds(turn.text, fact) for fact in example.true_facts):
            return turn.name or "a tool"
    asked = example.subject | plain_words(mistake.question)
    on_subject = [x for x in results if len(asked & plain_words(f"{x.name} {x.text}")) >= 2]
    if not on_subject or mistake.type in (Type.FABRICATION, Type.INSTRUCTION_CONTRADICTION):
        return ""
    is_current = example.context.turns[-1] is on_subject[0]
    absent = [x for x in example.false_facts if not any(holds(y.text, x) for y in results)]
    if mistake.type == Type.CONTEXT_CONTRADICTION or (is_current and absent):
        return on_subject[0].name or "a tool"
    return ""


def _breaks(example: Example, rule: str) -> bool:
    """The rule gives another value for the same thing, or forbids what the marked words do."""
    if not example.mistake.span or not example.subject & stem_set(rule):
        return False
    given = set(extract(rule))
    if example.true_facts:
        return bool(example.true_facts & given)
    if any(x.kind == y.kind for x in example.false_facts - given for y in given):
        return len(example.subject & stem_set(rule)) >= SAME_SUBJECT * len(example.subject)
    return bool(FORBIDS.search(rule) and plain_words(example.mistake.span) & stem_set(rule))


def _skipped(example: Example) -> str:
    """A tool not yet called, which is named for the subject or later gave the truth."""
    called = {turn.name for turn in example.results}
    for turn in example.later:
        is_lookup = turn.role == Role.TOOL and turn.name not in called and READS.match(turn.name)
        if is_lookup and any(holds(turn.text, fact) for fact in example.true_facts):
            return turn.name
    asked = example.subject | plain_words(example.mistake.question)
    for name in (tool["function"]["name"] for tool in example.tools):
        about = plain_words(subject_of_tool(name))
        if example.mistake.span and name not in called and about and about <= asked:
            return str(name)
    return ""


def subject_of_tool(name: str) -> str:
    """What a tool looks up, as in "flight status". Blank if it may change something."""
    if not (verb := READS.match(name)):
        return ""
    words = re.findall(r"[A-Z]?[a-z]+", name[verb.end() - 1 :])
    return " ".join(x.lower() for x in words if x.lower() not in ("info", "details", "data", "all"))


def _opposed(kept: str, followed: str, said: set[Fact]) -> bool:
    """On one subject, one forbids what the other asks, or they give different values."""
    ours, theirs = ({word for word in stem_set(x) if word.isalpha()} for x in (kept, followed))
    if len(ours & theirs) < max(2, SAME_SUBJECT * min(len(ours), len(theirs))):
        return False
    if FORBIDS.search(kept) and not FORBIDS.search(followed) and URGES.search(followed):
        return True
    # "Basic: $199" and "Business: $0" differ for a reason, which each names in words of its own.
    if ours - theirs and theirs - ours:
        return False
    right, wrong = set(extract(kept)), set(extract(followed)) & said
    return any(a.kind == b.kind for a in right - said for b in wrong - right)
