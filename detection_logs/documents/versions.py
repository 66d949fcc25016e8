"""Storing and removing documents. Earlier versions are kept, for the calls of their time."""

from collections.abc import Iterable
from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from backoffice import audit
from backoffice.visibility import current_limit
from detection_logs.documents.article import Article
from detection_logs.documents.models import Document, Version
from detection_logs.documents.outline import split_passages
from detection_logs.models import Agent
from detection_logs.spellings import agent_called
from grounding.limits import MAX_ID_LENGTH

documents_changed = Signal()
"""Sent once after any number of documents were stored or removed."""


def agent_named(name: str | None) -> Agent | None:
    """No name means the shared documents. An agent is created on first sight."""
    return agent_called(name) if name else None


def store_articles(
    articles: Iterable[Article],
    agent: Agent | None,
    *,
    by: object,
    since: datetime | None = None,
    edited: bool = False,
) -> int:
    """Returns how many were new or different. `since` backdates them, for calls already made."""
    _require_right_to(agent)
    stored = sum(_store(article, agent, str(by), since, edited) for article in articles)
    if stored:
        audit.record(by, "stored documents", f"{stored} for {agent or 'all agents'}")
        documents_changed.send(Document)
    return stored


def locked_latest(document: Document) -> Version:
    """No other version can be stored until the transaction ends."""
    return Document.objects.select_for_update().get(pk=document.pk).versions.latest("pk")


def _require_right_to(agent: Agent | None) -> None:
    if agent is None and current_limit() is not None:
        raise PermissionDenied("Shared documents are for every agent, and you have only some.")


def _store(
    article: Article, agent: Agent | None, author: str, since: datetime | None, edited: bool
) -> bool:
    same = {"title": article.title, "content": article.content}
    current = Version.objects.filter(document__agent=agent, document__key=article.id, until=None)
    if current.filter(**same).exists():
        return False
    passages = split_passages(article.title, article.content)
    with transaction.atomic():
        document, _ = Document.objects.select_for_update().get_or_create(
            agent=agent, key=article.id
        )
        if current.filter(**same).exists():  # Another writer held the lock, with the same text.
            return False
        if not edited and current.filter(edited=True).exists():
            # A file that has not changed since it was last loaded must not undo an edit.
            loaded = document.versions.filter(edited=False).values("title", "content").first()
            if loaded == same:
                return False
        start = since or timezone.now()
        start = max(start, document.changed_at or start)
        document.versions.filter(until=None).update(until=start)
        document.versions.create(
            **same, passages=passages, since=start, edited=edited, author=author[:MAX_ID_LENGTH]
        )
        document.title, document.changed_at, document.removed = article.title, start, False
        document.save()
    return True


def remove_documents(documents: Iterable[Document], *, by: object) -> int:
    removed = 0
    for document in documents:
        _require_right_to(document.agent)
        with transaction.atomic():
            now = timezone.now()
            if Document.objects.filter(pk=document.pk, removed=False).update(
                removed=True, changed_at=now
            ):
                document.versions.filter(until=None).update(until=now)
                audit.record(by, "removed document", document.key)
                removed += 1
    if removed:
        documents_changed.send(Document)
    return removed
