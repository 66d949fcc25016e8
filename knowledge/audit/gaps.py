"""Questions that no passage answers, in groups."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from detection_logs.documents.article import Article
from detection_logs.documents.outline import split_passages
from detection_logs.documents.word_index import WordIndex
from grounding.text.sentences import split_sentences
from grounding.text.words import content_stems
from knowledge.audit.findings import (
    MAX_QUESTION_LENGTH,
    PROMPT_ID,
    Finding,
    FindingKind,
    Level,
    Mention,
    Question,
)
from knowledge.audit.memory import Memory, nearest
from knowledge.audit.subjects import Subjects
from knowledge.audit.vocabulary import LIGHT_STEMS, PRICE_STEMS

CANDIDATES = 6
ANSWERED = 0.42
CROWD, SMALL_CROWD = 0.04, 30
SAME_QUESTION = 0.68
OFTEN = 3
ASKING = re.compile(
    r"(?:\w+, )?(?:what|how|when|where|which|why|is there|are there"
    r"|(?:can|could|do|does|may) (?:i|we|you|my|the)"
    r"|i(?:'d| would) like to know|i (?:want|need) to know|i(?: was|'m) wondering)\b",
    re.IGNORECASE,
)
POINTS_BACK = re.compile(r"\b(?:that|this|those|these|them|one|instead|both)\b", re.IGNORECASE)
SMALL_TALK = re.compile(
    r"\b(?:how are you|hear me|you there|(?:repeat|say|spell) (?:that|it)|you help|your name"
    r"|(?:real|a) (?:person|human|robot)|(?:speak|talk) (?:to|with)|anything else|is that (?:right"
    r"|correct|ok|all)|transfer me|one (?:moment|second)|what do you (?:mean|need))",
    re.IGNORECASE,
)


def questions_in(text: str) -> list[str]:
    """What a caller's turn asks about the business. Transcripts often lack the question mark."""
    return [
        sentence.text
        for sentence in split_sentences(text)
        if sentence.text.endswith("?") or ASKING.match(sentence.text)
        if len(sentence.text) <= MAX_QUESTION_LENGTH and not SMALL_TALK.search(sentence.text)
        if len(sentence.text.split()) > 2 and _stands_alone(sentence.text)
    ]


def _stands_alone(question: str) -> bool:
    """Such as "how long does that take?" makes sense only within its call."""
    return len(_key_stems(question)) >= (3 if POINTS_BACK.search(question) else 1)


def _key_stems(text: str) -> set[str]:
    return {stem for stem in content_stems(text) if stem.isalpha()} - LIGHT_STEMS


def support(
    questions: Sequence[str], articles: Sequence[Article], subjects: Subjects, memory: Memory
) -> list[tuple[float, str]]:
    """For each question, up to 1, how well its best passage answers it, and that one's document.

    Words pick a few sentences and embeddings weigh them, so few are ever embedded.
    """
    passages = [
        (article.id, caption, text)
        for article in articles
        for caption, text in split_passages(article.title, article.content)
    ]
    index = WordIndex([f"{caption}\n{text}" for _, caption, text in passages])
    picks = []
    for question in questions:
        named, asked = subjects.named(question), subjects.blank(question)
        synonyms = PRICE_STEMS if PRICE_STEMS & _key_stems(asked) else ()
        rows = index.search(" ".join([question, *synonyms]), CANDIDATES * 8)
        lines = {
            (_covered(asked, f"{caption} {line}", index), line, document)
            for document, caption, text in (passages[row] for row in rows)
            # A passage on the Gold plan says nothing of the Silver plan.
            if not (named and (own := subjects.of_document[document]))
            or named & (own | subjects.named(f"{caption} {text}", own))
            for line in _lines(caption, text)
        }
        picks.append(sorted(lines, reverse=True)[:CANDIDATES])
    texts = list({*questions, *(line for pick in picks for _, line, _ in pick)})
    vectors = dict(zip(texts, memory.embed(texts), strict=True))
    # The more passages there are, the closer the best one comes by chance.
    chance = CROWD * math.log2(max(len(passages) / SMALL_CROWD, 1))
    scored = (
        [
            (0.7 * float(vectors[q] @ vectors[x]) + 0.3 * share - chance, key)
            for share, x, key in pick
        ]
        for q, pick in zip(questions, picks, strict=True)
    )
    return [max(scores, default=(0, "")) for scores in scored]


def _lines(caption: str, text: str) -> list[str]:
    """The caption, which may be the very question, and each sentence under its closest heading."""
    heading = caption.rpartition(" › ")[2]
    return [caption, *(f"{heading}: {sentence.text}" for sentence in split_sentences(text))]


def _covered(question: str, passage: str, index: WordIndex) -> float:
    """The share of the question's words that the passage has, the rare ones counting most."""
    found = set(content_stems(passage))
    found |= PRICE_STEMS if found & PRICE_STEMS else set()
    weights = {stem: math.sqrt(index.rarity(stem)) for stem in _key_stems(question)}
    return (
        sum(weights[stem] for stem in found & {*weights}) / sum(weights.values()) if weights else 1
    )


def find_gaps(
    questions: Sequence[Question], articles: Sequence[Article], subjects: Subjects, memory: Memory
) -> list[Finding]:
    counts = Counter(question.text for question in questions)
    texts = sorted(counts, key=lambda text: (-counts[text], len(text), text))
    best = (
        dict(zip(texts, support(texts, articles, subjects, memory), strict=True)) if texts else {}
    )
    unanswered = [text for text in texts if best[text][0] < ANSWERED]
    leader_of = _leaders(unanswered, subjects, memory)
    groups: dict[str, list[Question]] = {}
    for question in sorted(questions, key=lambda q: leader_of.get(q.text) != q.text):
        if question.text in leader_of:
            groups.setdefault(leader_of[question.text], []).append(question)
    gaps = {text: group for text, group in groups.items() if _level(group)}
    # Where no passage has a word of the question, the meaning of a document's opening decides.
    documents = [each for each in articles if each.id != PROMPT_ID]
    if documents and (far := [text for text in gaps if best[text][1] in ("", PROMPT_ID)]):
        openings = memory.embed([f"{each.title}\n{each.content[:300]}" for each in documents])
        for text, found in zip(far, nearest(memory.embed(far), openings, 1), strict=True):
            best[text] = 0, documents[min(found)].id
    return [_finding(group, best[text][1]) for text, group in gaps.items()]


def _leaders(texts: list[str], subjects: Subjects, memory: Memory) -> dict[str, str]:
    """The commonest wording leads a group, and those that are like it follow."""
    vectors = memory.embed(texts)
    leaders: dict[int, int] = {}
    for row, closest in enumerate(nearest(vectors, vectors, CANDIDATES * 4)):
        options = {leaders[other] for other in closest if other in leaders}
        cosines = {
            other: float(np.dot(vectors[row], vectors[other]))
            for other in sorted(options)
            if subjects.named(texts[other]) == subjects.named(texts[row])
        }
        best = max(cosines, key=cosines.__getitem__, default=row)
        leaders[row] = best if cosines.get(best, 0) >= SAME_QUESTION else row
    return {texts[row]: texts[leader] for row, leader in leaders.items()}


def _level(group: list[Question]) -> Level | None:
    """A question that came up once or twice and did no harm is not worth a finding."""
    is_often = len({question.call for question in group}) >= OFTEN
    if any(question.made_up for question in group):
        return Level.HIGH if is_often else Level.MEDIUM
    is_expected = any(question.call is None for question in group)
    return Level.MEDIUM if is_expected else Level.LOW if is_often else None


def _finding(group: list[Question], closest: str) -> Finding:
    made_up = frozenset(Mention(q.made_up, q.call, True) for q in group if q.made_up and q.call)
    explanation, level = f"No document answers “{group[0].text}”", _level(group) or Level.LOW
    return Finding(FindingKind.GAP, level, explanation, (), tuple(group), made_up, closest)
