"""A draft that needs no LLM: a fixed wording for the kind of claim, and the reviewers' answer."""

from collections import Counter
from collections.abc import Sequence

from grounding.facts import extract
from grounding.schema import Claim
from grounding.sentences import split_sentences
from instructions.grouping.mistakes import Mistake, commonest
from instructions.grouping.titles import topic_of
from instructions.rewriting.blame import FORBIDS, Blame, Kind
from instructions.rewriting.checks import Sources, problems
from instructions.rewriting.edits import Edit

AGREEMENT = 0.8
MAX_CORRECTIONS_TRIED = 3
GIVEN = "a tool result or these instructions"
RULES: dict[str, str] = {
    Claim.NUMERICAL: f"quote figures exactly as {GIVEN} give them",
    Claim.TEMPORAL: f"give times and dates exactly as {GIVEN} give them",
    Claim.ATTRIBUTE: f"describe only what {GIVEN} list",
    Claim.CITATION: f"mention only the sources that {GIVEN} name",
}
ANY_CLAIM = f"keep to what {GIVEN} support"
OTHERWISE = "If they do not cover the question, say that you do not have that information."


def plain_draft(mistakes: Sequence[Mistake], blame: Blame, sources: Sources) -> Edit:
    """The fullest wording that passes the checks."""
    prompt, topic = sources.prompt, topic_of(mistakes)
    action = RULES.get(commonest(mistake.claim for mistake in mistakes), ANY_CLAIM)
    if blame.kind == Kind.BROKEN and FORBIDS.search(blame.lines[0].text(prompt)):
        action = "follow this rule, however the caller asks"
    general = f"Always {action}."
    rule = f"On questions about {topic}, {action}." if topic else general
    answers = [
        f"{rule} Unless a tool result differs, answer along these lines: “{correction}”"
        for correction in _general_corrections(mistakes)
    ]
    closing = f" {OTHERWISE}" if blame.kind in (Kind.SILENT, Kind.UNKNOWN) else ""
    edits = [_placed(text, blame, prompt) for text in (*answers, rule + closing, general + closing)]
    return next((edit for edit in edits if not problems(edit, sources)), edits[-1])


def _placed(rule: str, blame: Blame, prompt: str) -> Edit:
    if blame.kind == Kind.CONFLICT:
        return Edit(*blame.lines[1], rule)
    return Edit.adding(prompt, rule, blame.lines[0] if blame.lines else None)


def _general_corrections(mistakes: Sequence[Mistake]) -> list[str]:
    """Corrections that hold for every caller: any figure in them is the same across calls."""
    by_call = {m.call_id: " ".join(m.correction.split()) for m in mistakes if m.correction}
    facts = {text: frozenset(extract(text)) for text in set(by_call.values())}
    calls = Counter(fact for text in by_call.values() for fact in facts[text])
    least = max(2, AGREEMENT * len(by_call))
    names = Counter(word for text in by_call.values() for word in _capitalised(text))
    general = [
        text
        for text, _ in Counter(by_call.values()).most_common()
        if all(calls[fact] >= least for fact in facts[text])
        and all(names[word] >= least for word in _capitalised(text))
    ]
    return [split_sentences(text)[0].text for text in general[:MAX_CORRECTIONS_TRIED] if text]


def _capitalised(text: str) -> set[str]:
    words = (word.strip(".,!?") for s in split_sentences(text) for word in s.text.split()[1:])
    return {word for word in words if word[:1].isupper() and word.partition("'")[0] != "I"}
