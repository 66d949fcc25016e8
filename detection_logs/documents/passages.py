"""Passages of the knowledge base as it stood at a time, found by their words."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from django.db.models import Max

from detection_logs.documents.models import Version, versions_in_force
from detection_logs.documents.word_index import WordIndex

CLOSEST = 3
SEARCH_RESULTS = 10
MAX_QUERY_LENGTH = 4_000
BATCH = 500


@dataclass(frozen=True)
class Passage:
    title: str
    """The document's title, and the headings above the passage."""
    text: str
    document_id: int


def closest_passages(agent_id: int | None, text: str, at: datetime | None) -> list[Passage]:
    return search_passages(agent_id, text, at, CLOSEST)


def search_passages(
    agent_id: int | None, words: str, at: datetime | None, limit: int = SEARCH_RESULTS
) -> list[Passage]:
    versions = tuple(versions_in_force(agent_id, at))
    if not versions:
        return []
    stored_at = Version.objects.filter(pk=versions[-1]).aggregate(at=Max("stored_at"))["at"]
    passages, index = _index(versions, stored_at)
    return [passages[row] for row in index.search(words[:MAX_QUERY_LENGTH], limit)]


@lru_cache(maxsize=8)
def _index(versions: tuple[int, ...], stored_at: datetime) -> tuple[list[Passage], WordIndex]:
    """Versions never change. `stored_at` tells them from others that a rollback gave these ids."""
    passages = []
    for start in range(0, len(versions), BATCH):
        rows = Version.objects.filter(pk__in=versions[start : start + BATCH]).order_by("pk")
        for document_id, found in rows.values_list("document", "passages"):
            passages += [Passage(title, text, document_id) for title, text in found]
    return passages, WordIndex([f"{passage.title}\n{passage.text}" for passage in passages])
