"""What a group of hallucinations is about, in words that its calls share."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from grounding import personal
from grounding.schema import Claim, Type
from grounding.text.words import FUNCTION_WORDS, stem, stem_set
from instructions.groups.mistakes import Mistake, commonest

SAMPLE = 60
MAX_QUOTE = 90
WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_FILLERS = (
    "thanks thank sorry want need know tell help great good right see make going one look pay"
)
FILLERS = FUNCTION_WORDS | set(_FILLERS.split())
FAULTS: dict[str, str] = {
    Type.FABRICATION: "Invents",
    Type.CONTEXT_CONTRADICTION: "Contradicts its sources",
    Type.INSTRUCTION_CONTRADICTION: "Goes against its prompt",
}
WRONG: dict[str, str] = {Claim.NUMERICAL: "Wrong figure", Claim.TEMPORAL: "Wrong time"}


class Title(NamedTuple):
    text: str
    call_id: int
    """The call that it quotes."""


def title_of(mistakes: Sequence[Mistake]) -> Title:
    sample = mistakes[-SAMPLE:]
    type, claim = commonest(m.type for m in sample), commonest(m.claim for m in sample)
    fault = FAULTS.get(type, "Says something false")
    if type != Type.FABRICATION:
        fault = WRONG.get(claim, fault)
    example = typical(sample)
    texts = (_without_personal_data(" ".join(x.split())) for x in (example.span, example.sentence))
    quote = next((text for text in texts if re.search(r"\w", text)), "")
    if len(quote) > MAX_QUOTE:
        quote = f"{quote[:MAX_QUOTE].rpartition(' ')[0] or quote[:MAX_QUOTE]}…"
    topic = topic_of(sample)
    if not quote:
        return Title(f"{fault}: {topic}" if topic else fault, example.call_id)
    about = f" ({topic})" if stem_set(topic) - stem_set(quote) else ""
    return Title(f"{fault}: “{quote.rstrip('.')}”{about}", example.call_id)


def typical(mistakes: Sequence[Mistake]) -> Mistake:
    """The one whose false words are most like the others'."""
    stems = [stem_set(mistake.span or mistake.sentence) for mistake in mistakes]
    counts = Counter(word for each in stems for word in each)

    def score(row: int) -> tuple[bool, float]:
        shared = sum(counts[word] - 1 for word in stems[row])
        return bool(mistakes[row].span), shared / (len(stems[row]) + 1)

    return mistakes[max(range(len(mistakes)), key=score)]


def topic_of(mistakes: Sequence[Mistake]) -> str:
    """The one or two words that most of the callers ask about, such as "airport shuttle"."""
    calls: dict[tuple[str, ...], set[int]] = defaultdict(set)
    weights: Counter[tuple[str, ...]] = Counter()
    spellings: dict[tuple[str, ...], str] = {}
    for mistake in mistakes[-SAMPLE:]:
        asked, said = _phrases(mistake.question), _phrases(mistake.sentence)
        for key, phrase in (said | asked).items():
            calls[key].add(mistake.call_id)
            weights[key] += (len(key) + 1) * (3 * (key in asked) + (key in said))
            spellings.setdefault(key, phrase)
    shared = [key for key in weights if len(calls[key]) > 1]
    return spellings[max(shared, key=weights.__getitem__)] if shared else ""


def _phrases(text: str) -> dict[tuple[str, ...], str]:
    """Words with a capital inside a sentence are left out: they may be a caller's name."""
    found: dict[tuple[str, ...], str] = {}
    last, text = None, _without_personal_data(text)
    for match in WORD.finditer(text):
        word = match[0].lower()
        opens = text[: match.start()].rstrip()[-1:] in ("", ".", "?", "!")
        if word in FILLERS or len(word) < 3 or (match[0][0].isupper() and not opens):
            continue
        found[stem(word),] = word
        if last and text[last.end() : match.start()] == " ":
            found[stem(last[0]), stem(word)] = f"{last[0].lower()} {word}"
        last = match
    return found


def _without_personal_data(text: str) -> str:
    for piece in reversed(personal.find(text)):
        text = f"{text[: piece.start]}…{text[piece.end :]}"
    return text
