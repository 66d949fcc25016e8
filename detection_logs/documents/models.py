from datetime import datetime

from django.db import models
from django.db.models import Q
from django.urls import reverse

from backoffice.visibility import AgentData
from detection_logs.documents.article import MAX_TITLE_LENGTH, Article
from detection_logs.models import Agent
from grounding.limits import MAX_ID_LENGTH


class Document(AgentData):
    """One knowledge-base article. With no agent, every agent shares it."""

    agent = models.ForeignKey(Agent, models.CASCADE, null=True, blank=True)
    key = models.CharField("id", max_length=MAX_ID_LENGTH)
    title = models.CharField(max_length=MAX_TITLE_LENGTH, blank=True)
    changed_at = models.DateTimeField(null=True)
    removed = models.BooleanField(default=False)

    class Meta:
        ordering = ["key"]
        constraints = [
            models.UniqueConstraint(fields=["agent", "key"], name="document_key"),
            models.UniqueConstraint(
                fields=["key"], condition=Q(agent=None), name="shared_document_key"
            ),
        ]

    def __str__(self) -> str:
        return self.title or self.key

    @classmethod
    def visible_to(cls, agent_ids: list[int]) -> Q:
        return Q(agent__in=agent_ids) | Q(agent=None)

    def get_absolute_url(self) -> str:
        return reverse("admin:documents_document_change", args=[self.pk])


class Version(AgentData):
    """A document's text from `since` up to, but not including, `until`."""

    OWNER = "document"

    document = models.ForeignKey(Document, models.CASCADE, related_name="versions")
    title = models.CharField(max_length=MAX_TITLE_LENGTH, blank=True)
    content = models.TextField(blank=True)
    passages = models.JSONField(default=list)
    since = models.DateTimeField()
    until = models.DateTimeField(null=True)
    stored_at = models.DateTimeField(auto_now_add=True)
    author = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    edited = models.BooleanField(default=False, help_text="Typed in the admin, and not loaded.")

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["document"], condition=Q(until=None), name="one_current_version"
            )
        ]

    def __str__(self) -> str:
        return f"{self.title} from {self.since:%Y-%m-%d %H:%M}"

    @property
    def article(self) -> Article:
        return Article(id=self.document.key, title=self.title, content=self.content)


def versions_in_force(agent_id: int | None, at: datetime | None = None) -> list[int]:
    """What an agent could read at a time, or now. Its own document hides a shared namesake."""
    when = Q(since__lte=at) & (Q(until=None) | Q(until__gt=at)) if at else Q(until=None)
    rows = Version.objects.filter(when, Q(document__agent=None) | Q(document__agent=agent_id))
    found = rows.values_list("document__agent", "document__key", "pk")
    by_key = {key: pk for _, key, pk in sorted(found, key=lambda row: row[0] is not None)}
    return sorted(by_key.values())
