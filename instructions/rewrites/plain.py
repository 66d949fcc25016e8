"""A draft that needs no LLM: a fixed wording for the kind of claim, and the reviewers' answer."""

import re
from collections import Counter
from collections.abc import Sequence

from grounding.facts import extract
from grounding.schema import Claim, Type
from grounding.text.sentences import split_sentences
from grounding.text.words import stem_set
from instructions.groups.mistakes import Mistake, commonest
from instructions.groups.titles import topic_of
from instructions.rewrites.blame import FORBIDS, Blame, BlameKind
from instructions.rewrites.checks import Sources, problems
from instructions.rewrites.edits import Edit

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
EXAMPLE = "Unless a tool result differs, answer along these lines:"
QUESTION = re.compile(r"[^“”\"\n]{10,100}\?")
OTHERWISE = "If they do not cover the question, say that you do not have that information."


def plain_draft(mistakes: Sequence[Mistake], blame: Blame, sources: Sources) -> Edit:
    """The fullest wording that passes the checks."""
    action = RULES.get(commonest(mistake.claim for mistake in mistakes), ANY_CLAIM)
    invents = commonest(mistake.type for mistake in mistakes) == Type.FABRICATION
    closing = f" {OTHERWISE}" if invents or not blame.lines else ""
    if blame.kind == BlameKind.BROKEN and FORBIDS.search(blame.lines[0].text(sources.prompt)):
        action, closing = "keep to this without exception", ""
    rules = [
        f"{_occasion([each], mistakes)} {action}. {EXAMPLE} “{' '.join(each.correction.split())}”"
        for each in _generally_corrected(mistakes)
    ]
    rules += [f"{_occasion(mistakes, mistakes)} {action}.{closing}", f"Always {action}.{closing}"]
    edits = [_placed(rule, blame, sources.prompt) for rule in rules]
    return next((edit for edit in edits if not problems(edit, sources)), edits[-1])


def _occasion(candidates: Sequence[Mistake], mistakes: Sequence[Mistake]) -> str:
    """When the rule applies: a typical question that any caller could ask, or else the topic."""
    counts = Counter(word for mistake in mistakes for word in stem_set(mistake.question))

    def typicality(question: str) -> float:
        return sum(counts[word] - 1 for word in stem_set(question)) / (len(stem_set(question)) + 1)

    asked = (each.text for mistake in candidates for each in split_sentences(mistake.question))
    plain = [x for x in asked if QUESTION.fullmatch(x) and not _capitalised(x) and not extract(x)]
    if (best := max(plain, key=typicality, default="")) and typicality(best) >= len(mistakes) / 8:
        return f"When a caller asks something like “{best}”,"
    return f"On questions about {topic}," if (topic := topic_of(mistakes)) else "Always"


def _placed(rule: str, blame: Blame, prompt: str) -> Edit:
    if blame.kind in (BlameKind.CONFLICT, BlameKind.PRESSED):
        return Edit(*blame.lines[-1], rule)
    return Edit.adding(prompt, rule, blame.lines[0] if blame.lines else None)


def _generally_corrected(mistakes: Sequence[Mistake]) -> list[Mistake]:
    """Those whose correction holds for every caller: its figures and names recur across calls."""
    corrected = list({m.call_id: m for m in mistakes if m.correction.strip()}.values())
    texts = Counter(mistake.correction for mistake in corrected)
    details = {text: {*extract(text), *_capitalised(text)} for text in texts}
    calls = Counter(detail for mistake in corrected for detail in details[mistake.correction])
    least = max(2, AGREEMENT * len(corrected))
    general = [m for m in corrected if all(calls[x] >= least for x in details[m.correction])]
    return sorted(general, key=lambda mistake: -texts[mistake.correction])[:MAX_CORRECTIONS_TRIED]


def _capitalised(text: str) -> set[str]:
    words = (word.strip(".,!?") for s in split_sentences(text) for word in s.text.split()[1:])
    return {word for word in words if word[:1].isupper() and re.split("['’]", word)[0] != "I"}
