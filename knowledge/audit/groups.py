"""Documents into groups that one request can hold, each with what else bears on it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from detection_logs.documents.article import Article
from detection_logs.documents.excerpts import Excerpt, split_excerpts
from knowledge.audit.findings import PROMPT_ID
from knowledge.audit.memory import Memory, nearest
from knowledge.audit.subjects import Subjects

GROUP_SIZE, PART_SIZE, RELATED_SIZE = 24_000, 8_000, 4_000
"""In characters. A group's request then fits a window of 16,000 tokens, with its answer."""
NEIGHBOURS, RELATED = 8, 0.5
Part = list[Excerpt]


@dataclass
class Group:
    excerpts: list[Excerpt]
    related: list[Excerpt]
    """From the general documents, the prompt and whatever else names its subject."""


def group_by_subject(
    articles: Sequence[Article], subjects: Subjects, memory: Memory
) -> list[Group]:
    """No choice rests on the whole collection's statistics, so an edit moves few groups."""
    by_subject: dict[str, list[Part]] = defaultdict(list)
    for article in articles:
        parts = by_subject[str(sorted(subjects.of_document[article.id]))]
        for number, excerpt in enumerate(split_excerpts(article)):
            if not number or _size(parts[-1]) + len(excerpt.text) > PART_SIZE:
                parts.append([])
            parts[-1].append(excerpt)
    everything = [excerpt for parts in by_subject.values() for part in parts for excerpt in part]
    if _size(everything) <= GROUP_SIZE:
        return [Group(everything, [])] if everything else []
    whole = [group for parts in by_subject.values() for group in _clusters(parts, memory)]
    small = [group for group in whole if _size(group) < PART_SIZE / 2]
    whole = [*(group for group in whole if _size(group) >= PART_SIZE / 2), *_packed(small)]
    return list(_with_related(whole, subjects, memory))


def _size(excerpts: Part) -> int:
    return sum(len(excerpt.text) for excerpt in excerpts)


def _clusters(parts: list[Part], memory: Memory) -> list[Part]:
    """Too much for one group: the parts that open most alike are joined first, while they fit."""
    if sum(map(_size, parts)) <= GROUP_SIZE:
        return [[excerpt for part in parts for excerpt in part]] if parts else []
    vectors = memory.embed([part[0].captioned for part in parts])
    found = enumerate(nearest(vectors, vectors, NEIGHBOURS))
    members = [[row] for row in range(len(parts))]
    for _, one, other in sorted((-round(x, 4), a, b) for a, near in found for b, x in near.items()):
        joined = sorted({*members[one], *members[other]})
        if sum(_size(parts[row]) for row in joined) <= GROUP_SIZE:
            for row in joined:
                members[row] = joined
    firsts = (rows for row, rows in enumerate(members) if row == rows[0])
    return [[excerpt for row in rows for excerpt in parts[row]] for rows in firsts]


def _packed(groups: list[Part], bit: int = 0) -> list[Part]:
    """Small groups share a request. Halved by a hash, each keeps its company when others change."""
    if sum(map(_size, groups)) <= GROUP_SIZE / 2 or len(groups) == 1:
        return [[excerpt for group in groups for excerpt in group]] if groups else []
    halves: tuple[list[Part], list[Part]] = [], []
    for group in groups:
        name = f"{bit} {group[0].document} {group[0].start}"
        halves[hashlib.sha256(name.encode()).digest()[0] % 2].append(group)
    return [packed for half in halves for packed in _packed(half, bit + 1)]


def _with_related(groups: list[Part], subjects: Subjects, memory: Memory) -> Iterator[Group]:
    excerpts = [excerpt for group in groups for excerpt in group]
    vectors = memory.embed([subjects.blank(excerpt.captioned) for excerpt in excerpts])
    rows = {excerpt: row for row, excerpt in enumerate(excerpts)}
    bearing: dict[object, list[int]] = defaultdict(list)
    for excerpt, row in rows.items():
        own = subjects.of_document[excerpt.document]
        general = [] if own else [None]
        for key in (
            [PROMPT_ID]
            if excerpt.document == PROMPT_ID
            else {*general, *subjects.named(excerpt.text) - own}
        ):
            bearing[key].append(row)
    for group in groups:
        mine, related = {rows[excerpt] for excerpt in group}, []
        names = {name for excerpt in group for name in subjects.of_document[excerpt.document]}
        # The prompt has its own room, so that the documents never crowd it out.
        for keys in ([None, *names], [PROMPT_ID]):
            others = sorted({row for key in keys for row in bearing[key]} - mine)
            scores = (vectors[others] @ vectors[sorted(mine)].T).max(axis=1).round(4)
            room = RELATED_SIZE
            for score, row in sorted(zip(-scores, others, strict=True)):
                if (room := room - len(excerpts[row].text)) < 0 or -score < RELATED:
                    break
                related.append(excerpts[row])
        yield Group(group, sorted(related))
