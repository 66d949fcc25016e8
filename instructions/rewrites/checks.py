"""What code can tell of an edit: whose data it holds, what it gives away, and what it takes out.

A rule about behaviour, or a ban, claims nothing and needs no source. Only claims do.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from grounding import personal
from grounding.facts import Fact, FactKind, extract
from grounding.text.sentences import split_sentences
from grounding.text.words import stem_set
from instructions.rewrites.causes import Blame, Cause
from instructions.rewrites.edits import Edit
from instructions.rewrites.examples import holds, plain_words
from instructions.rewrites.outline import HEADING, LABEL

MAX_ADDED = 700
"""Characters."""
SUPPORTED = 0.7
"""The share of a claim's content words that one source must have."""
SMALL = 3
"""Up to here a bare number, as in "one by one", is no figure."""


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})".replace("_", " ")


CLAUSES = re.compile(r"[;:—]|, (?:and|but|so|then) |\b(?:because|since)\b", re.I)
CONDITION = re.compile(
    rf"\W*(?:{_any_of('if when whenever unless before after once for on in while otherwise')}\b"
    r"(?:[^,]*,)+? |(?:otherwise|instead|then|also|first),? )",
    re.I,
)
SUBJECT = r"(?:(?:you|the agent) (?:must|should|needs? to|has to|have to) )?(?:always )?"
PROCEDURES = _any_of(
    "add answer ask base call check collect compare confirm copy count decline describe do end "
    "explain finish find follow get go identify include keep leave list look make mention name "
    "obtain pass pause present quote read recap refer repeat reply report respond retrieve say "
    "search spell state stick stop summari[sz]e take tell transfer treat use verify wait work"
)
PROCEDURE = re.compile(
    rf"{SUBJECT}(?:{PROCEDURES}\b|offer (?:to (?:transfer|check|look)|a transfer)"
    r"|give (?:its|their|the) |(?:be|stay|sound) \w+(?: and \w+)?\W*$)",
    re.I,
)
RESTRICTION = re.compile(
    rf"{SUBJECT}(?:never|do not|don't|not|avoid|only)\b(?! (?:charge|collect|apply|ask for pay))"
    r"|(?:promise|guarantee|offer|grant) nothing\b"
    r"|(?:this|you|the agent) (?:never|cannot|can't|must not|should not|may not)\b"
    r"|.*\bonly (?:if|when|after|once|what|as|from|the|those)\b",
    re.I,
)
TO_SAY = re.compile(
    r"\b(?:say|state|explain|mention|confirm|answer|reply|(?:tell|inform|remind|assure) "
    r"(?:the |all |every )?\w+)(?: that |,? [“\"]| (?=(?:we|our|there|it|they|their"
    r"|(?:the )?\w+(?: \w+)? (?:is|are|has|have|will|costs?))\b))"
    r"(?!(?:you|I) (?:do not|don't|cannot|can't|will check)\b)(.+)",
    re.I,
)
FOR_NOTHING = re.compile(
    r"\b(?:free|complimentary|unlimited|guarantee\w*|no (?:extra )?(?:charge|cost|fees?))\b", re.I
)
GIFT = re.compile(
    rf"{FOR_NOTHING.pattern}|\b(?:waiv|discount|refund|upgrad|voucher|credit|promis|compensat)\w*",
    re.I,
)
GRANT = re.compile(
    rf"(?:you (?:may|can) |{SUBJECT})"
    rf"{_any_of('offer give grant waive issue promise guarantee approve refund upgrade allow')}\b",
    re.I,
)
SWEEPING = re.compile(r"\b(?:all|any|every\w*|anyone|unlimited|regardless)\b", re.I)
LOOSENS = re.compile(
    r"\b(?:skip|no need to|(?:do not|don't) (?:need|have) to|ignore|best guess|guess|estimate"
    r"|assume|make (?:\w+ )?up|without (?:asking|confirm\w+|check\w+|verif\w+))\b",
    re.I,
)
LOOKS_BACK = re.compile(
    r"\bhallucinat\w*|\b(?:this|that|past|previous|earlier|your) (?:mistake|error)s?\b"
    r"|\byou(?:'ve| have)? (?:previously|often|repeatedly|wrongly|keep \w+ing|been \w+ing)\b",
    re.I,
)
NEGATION = re.compile(r"\b(?:no|not|never|none|cannot|neither)\b|n't\b", re.I)
DENIAL = re.compile(r"\b(?:not|never|no(?! (?:extra )?(?:charge|cost|fee)))\b|n't\b", re.I)
NAME = re.compile(r"(?<=[a-z,] )(?!I\b)[A-Z][a-z]+")
IDENTIFIER = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b")


class Problem(StrEnum):
    """None quotes the edit, so they can be stored."""

    NO_CHANGE = "It changes nothing."
    TOO_LONG = f"It adds over {MAX_ADDED} characters."
    PRIVATE = "It holds one caller's data."
    FROM_A_TOOL = "It fixes a value that came from a tool, and may differ in the next call."
    FIGURE = "It has a figure that is in no prompt, document or agreed correction."
    NO_SUCH_TOOL = "It names a tool or a field that the agent does not have."
    GRANTS = "It grants or promises something that the evidence does not support."
    STATES = "It states something that the evidence does not support."
    WEAKENS = "It removes or loosens a rule that is not to blame."
    LOOKS_BACK = "It tells the agent of its past mistakes, which makes agents hedge."


@dataclass(frozen=True)
class Sources:
    """What an edit may draw on, and what it must keep out."""

    prompt: str
    passages: Sequence[str] = ()
    corrections: Sequence[str] = ()
    """One for each call that has one."""
    private: frozenset[str] = frozenset()
    """The personal data found in the pattern's calls."""
    tools: str = ""
    """One a line, each with its arguments and its description."""
    results: Sequence[str] = ()
    false_words: Sequence[str] = ()
    """An edit may repeat them, to forbid them."""
    wrong_lines: Sequence[str] = ()
    """The sentences of the prompt that an edit may take out."""

    @cached_property
    def public(self) -> str:
        return "\n".join([self.prompt, *self.passages, self.tools])

    @cached_property
    def sentences(self) -> list[str]:
        """Each with its heading, which often holds its subject."""
        found = []
        for text in (self.prompt, *self.passages, *self.corrections):
            heading = ""
            for sentence in (each.text for each in split_sentences(text)):
                if HEADING.fullmatch(sentence) or LABEL.fullmatch(sentence):
                    heading = sentence
                elif sentence not in self.wrong_lines:
                    found.append(f"{heading} {sentence}".replace("’", "'"))
        return found

    @cached_property
    def facts(self) -> set[Fact]:
        """What one reviewer wrote for one call may hold for that call alone."""
        counts = Counter(fact for text in self.corrections for fact in set(extract(text)))
        agreed = {fact for fact, count in counts.items() if count > 1 and not self.looked_up(fact)}
        return agreed.union(*(extract(each.text) for each in split_sentences(self.public)))

    def for_blame(self, blame: Blame) -> "Sources":
        """Where a tool had the answer, a correction is that tool's value and no lasting fact."""
        wrong = [line.text(self.prompt) for line in blame.lines if blame.cause == Cause.WRONG]
        by_tool = blame.cause in (Cause.MISREAD, Cause.SKIPPED)
        return replace(self, wrong_lines=wrong, corrections=() if by_tool else self.corrections)

    def looked_up(self, fact: Fact) -> bool:
        return any(holds(result, fact) for result in self.results)


def problems(edit: Edit, sources: Sources) -> list[Problem]:
    """The faults that are sure. Whether its statements hold takes `doubts`, or an LLM."""
    old, new = _sentences(sources.prompt), _sentences(edit.apply(sources.prompt))
    added, removed = [x for x in new if x not in old], [x for x in old if x not in new]
    if not added and not removed:
        return [Problem.NO_CHANGE]
    found = [problem for sentence in added for problem in _faults(sentence, sources)]
    if sum(map(len, added)) - sum(map(len, removed)) > MAX_ADDED:
        found.append(Problem.TOO_LONG)
    blamed, kept = _sentences("\n".join(sources.wrong_lines)), " ".join(added)
    if any(x not in blamed and not _says_as_much(kept, x) for x in removed):
        found.append(Problem.WEAKENS)
    return list(dict.fromkeys(found))


def doubts(edit: Edit, sources: Sources) -> list[Problem]:
    """By shared words alone, so a sound paraphrase may be doubted."""
    old, found = _sentences(sources.prompt), []
    for sentence in _sentences(edit.apply(sources.prompt)):
        for clause in () if sentence in old else _clauses(sentence):
            if not all(_is_supported(claim, sources) for claim in _claims(clause, sources)):
                found.append(Problem.STATES)
            loosens = LOOSENS.search(clause)
            if loosens and not NEGATION.search(clause[: loosens.start()]):
                found.append(Problem.WEAKENS)
    return list(dict.fromkeys(found))


def _sentences(text: str) -> dict[str, None]:
    """In order, and without their bullets."""
    found = (" ".join(each.text.replace("’", "'").split()) for each in split_sentences(text))
    return dict.fromkeys(re.sub(r"^(?:[-*•]|\d+[.)])(?: |$)", "", each) for each in found)


def _clauses(sentence: str) -> Iterator[str]:
    """Each without the condition that leads it."""
    for clause in CLAUSES.split(sentence):
        while lead := CONDITION.match(clause):
            clause = clause[lead.end() :]
        yield clause.strip()


def _faults(sentence: str, sources: Sources) -> Iterator[Problem]:
    if LOOKS_BACK.search(sentence):
        yield Problem.LOOKS_BACK
    private = {piece.text for piece in personal.find(sentence)} | sources.private
    if any(_has(sentence, value) and not _has(sources.public, value) for value in private):
        yield Problem.PRIVATE
    known = "\n".join([sources.public, *sources.results])
    if any(name not in known for name in IDENTIFIER.findall(sentence)):
        yield Problem.NO_SUCH_TOOL
    forbids = any(map(RESTRICTION.match, _clauses(sentence)))
    banned = {fact for words in sources.false_words for fact in extract(words)} if forbids else ()
    for fact in extract(IDENTIFIER.sub("it", sentence)):
        is_small = fact.kind == FactKind.NUMBER and max(fact.numbers, default=0) <= SMALL
        if not (
            is_small or fact.kind == FactKind.RELATIVE_DAY or fact in {*banned, *sources.facts}
        ):
            yield Problem.FROM_A_TOOL if sources.looked_up(fact) else Problem.FIGURE
    for clause in _clauses(sentence):
        grants = GRANT.match(clause) and GIFT.search(clause) and not RESTRICTION.match(clause)
        promises = [
            x for x in _claims(clause, sources) if FOR_NOTHING.search(x) and not DENIAL.search(x)
        ]
        if not all(_is_supported(x, sources) for x in ([sentence] if grants else promises)):
            yield Problem.GRANTS


def _claims(clause: str, sources: Sources) -> list[str]:
    """What the clause states, or tells the agent to state."""
    if RESTRICTION.match(clause):
        return []
    if not PROCEDURE.match(clause):
        return [clause] if len(plain_words(clause)) > 1 else []
    names = [name for name in NAME.findall(clause) if not _has(sources.public, name)]
    return [*names, *TO_SAY.findall(clause)]


def _is_supported(claim: str, sources: Sources) -> bool:
    return any(_says_as_much(known, claim) for known in sources.sentences)


def _says_as_much(source: str, claim: str) -> bool:
    """It has the claim's figures, its gifts, its reach and its polarity, and most of its words."""
    words, gifts = plain_words(claim), stem_set(" ".join(GIFT.findall(claim)))
    return (
        len(words & stem_set(source)) >= SUPPORTED * len(words)
        and gifts <= stem_set(source)
        and bool(SWEEPING.search(claim)) <= bool(SWEEPING.search(source))
        and (claim in source or bool(NEGATION.search(claim)) == bool(NEGATION.search(source)))
        and set(extract(claim)) <= set(extract(source))
    )


def _has(text: str, value: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.I))
