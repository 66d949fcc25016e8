"""Puts each request under its user's limit, and takes away the rights that reach past it."""

from collections.abc import Callable, Iterator
from contextvars import copy_context
from functools import cache
from typing import Any

from django.apps import apps
from django.contrib.auth import get_permission_codename
from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from backoffice.jobs.kinds import UPKEEP
from backoffice.roles import CLIENTS
from backoffice.visibility import Limit, current_limit, set_limit, unlimited

FOR_ALL_AGENTS = {
    UPKEEP,
    "detection_logs.add_agent",
    "detection_logs.add_detector",
    "detection_logs.change_detector",
}


def limit_of(user: Any) -> Limit:
    """Staff with no agents see all. A client's user with none sees nothing."""
    if not user.is_authenticated:
        return []
    if not hasattr(user, "_limit"):
        with unlimited():
            ids = [] if user.is_superuser else sorted(user.agents.values_list("pk", flat=True))
        is_client = not (ids or user.is_superuser) and user.groups.filter(name=CLIENTS).exists()
        user._limit = ids if ids or is_client else None
    return user._limit


class LimitMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> Any:
        with unlimited():
            response = self.get_response(request)
            if response.streaming and current_limit() is not None:
                response.streaming_content = _under_this_limit(response.streaming_content)
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> None:
        """Not earlier, since the first request imports the views, and with them forms' choices.

        A route has no user, so it sees nothing until its key has set the limit.
        """
        set_limit(limit_of(request.user))


def _under_this_limit(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A download's queries run after the view has returned."""
    context = copy_context()
    return iter(lambda: context.run(next, chunks, None), None)


class LimitedBackend(ModelBackend):
    def get_all_permissions(self, user_obj: Any, obj: Any = None) -> set[str]:
        granted = super().get_all_permissions(user_obj, obj)
        return granted if limit_of(user_obj) is None else granted & _rights_within_a_limit()


@cache
def _rights_within_a_limit() -> set[str]:
    """Those over the models whose rows a limit can tell apart."""
    rights = set()
    for meta in (model._meta for model in apps.get_models() if getattr(model, "OWNER", None)):
        names = [get_permission_codename(action, meta) for action in meta.default_permissions]
        names += [name for name, _ in meta.permissions]
        rights |= {f"{meta.app_label}.{name}" for name in names}
    return rights - FOR_ALL_AGENTS
