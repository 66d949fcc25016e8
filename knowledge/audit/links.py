"""Each claim's closest claims of the same family and subject."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from knowledge.audit.claims import WORDING, Claim
from knowledge.audit.memory import Vectors
from knowledge.audit.neighbours import nearest
from knowledge.audit.subjects import Name

NEIGHBOURS = 12
MIN_COSINE = 0.3
MIN_WORDING_COSINE = 0.7

Links = dict[Claim, dict[Claim, float]]
"""From claim to claim, with the cosine of their topics."""


def link_claims(claims: Sequence[Claim], vectors: Vectors) -> Links:
    links: Links = {claim: {} for claim in claims}
    for row, other_row, cosine in _candidates(claims, vectors):
        one, other = claims[row], claims[other_row]
        floor = MIN_WORDING_COSINE if one.value.family == WORDING else MIN_COSINE
        if cosine >= floor and _comparable(one, other):
            links[one][other] = links[other][one] = cosine
    return links


def _candidates(claims: Sequence[Claim], vectors: Vectors) -> Iterator[tuple[int, int, float]]:
    blocks: dict[tuple[str, Name], list[int]] = defaultdict(list)
    families: dict[str, list[int]] = defaultdict(list)
    for row, claim in enumerate(claims):
        families[claim.value.family].append(row)
        for name in sorted(claim.scope) or [()]:
            blocks[claim.value.family, name].append(row)
    searches = [(rows, rows) for rows in blocks.values()]
    # A claim that names nothing may be about anything.
    searches += [(rows, families[family]) for (family, name), rows in blocks.items() if not name]
    for asking, among in searches:
        found = nearest(vectors[asking], vectors[among], NEIGHBOURS + 1)
        for row, closest in zip(asking, found, strict=True):
            yield from ((row, among[column], cosine) for column, cosine in closest.items())


def _comparable(one: Claim, other: Claim) -> bool:
    nested = one.scope == other.scope or one.scope <= other.about or other.scope <= one.about
    return nested and one.statement.place != other.statement.place
