"""The one place that keeps a user or a key to its own agents.

A request or a job runs under a limit, and the manager of every `AgentData` model adds that limit to
each query. So a page cannot forget it. A test makes each model say whose it is.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q

Limit = list[int] | None
"""The sorted ids of agents, or None for all."""

_limit: ContextVar[Limit] = ContextVar("limit", default=None)


def current_limit() -> Limit:
    return _limit.get()


def set_limit(agent_ids: Iterable[int] | None) -> None:
    """Until the enclosing `limited_to` ends. A route learns its limit only once it has the key."""
    _limit.set(None if agent_ids is None else sorted(agent_ids))


@contextmanager
def limited_to(agent_ids: Iterable[int] | None) -> Iterator[None]:
    before = _limit.get()
    set_limit(agent_ids)
    try:
        yield
    finally:
        _limit.set(before)


def unlimited() -> AbstractContextManager[None]:
    """For work that shows nothing to whoever caused it, once their rights have been checked."""
    return limited_to(None)


class LimitedQuerySet(models.QuerySet[Any]):
    def all(self) -> Self:
        """A form's choices are made at import, and copied with `all()` for each request."""
        limit = _limit.get()
        if limit is None or self.query.is_sliced or self.query.combinator:
            return super().all()
        return self.filter(self.model.visible_to(limit))


class LimitedManager(models.Manager[Any]):
    _queryset_class = LimitedQuerySet

    def get_queryset(self) -> models.QuerySet[Any]:
        rows = super().get_queryset()
        return rows if _limit.get() is None else rows.all()


class AgentData(models.Model):
    """Following a foreign key from a row that one may see is not limited."""

    OWNER: ClassVar[str | None] = "agent"
    """The field that names the agent, or a row that is seen with it. None hides every row."""

    objects: ClassVar[models.Manager[Self]] = LimitedManager()

    class Meta:
        abstract = True

    @classmethod
    def visible_to(cls, agent_ids: list[int]) -> Q:
        if cls.OWNER is None:
            return Q(pk__in=[])
        if cls.OWNER in ("agent", "agent_id", "pk"):
            return Q(**{f"{cls.OWNER}__in": agent_ids})
        # With a join, an UPDATE would test its conditions in a subquery, before it has the lock.
        owner: Any = cls._meta.get_field(cls.OWNER).related_model
        owners = owner._base_manager.filter(owner.visible_to(agent_ids))
        return Q(Exists(owners.filter(pk=OuterRef(cls.OWNER))))


class MadeUnderLimit(AgentData):
    """It belongs to no one agent, so it is seen under the limit that it was made under."""

    only_for = models.JSONField(null=True, default=current_limit, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def visible_to(cls, agent_ids: list[int]) -> Q:
        return Q(only_for=agent_ids)
