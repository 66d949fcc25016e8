"""Pages of our own that live inside the admin, behind its login."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import resolve, reverse

from backoffice.jobs.kinds import KINDS

View = Callable[..., Any]


def page(permission: str) -> Callable[[View], View]:
    """Send strangers to the login, and answer 403 to staff who lack the permission."""

    def protect(view: View) -> View:
        guarded = admin.site.admin_view(permission_required(permission, raise_exception=True)(view))
        guarded.permission = permission  # type: ignore[attr-defined]
        return guarded

    return protect


def may_open(request: HttpRequest, address: str) -> bool:
    """Whether to show the user a link to one of our pages or lists."""
    _, _, path, query, _ = urlsplit(address)
    if not path:
        return bool(address)
    view = _view_at(path)
    if query.startswith("kind=") and path == reverse("admin:jobs_job_add"):
        kind = KINDS[dict(parse_qsl(query))["kind"]]
        return request.user.has_perms([kind.permission, "jobs.view_job"])
    if listing := getattr(view, "model_admin", None):
        adds = path.endswith("/add/")
        return (listing.has_add_permission if adds else listing.has_view_permission)(request)
    return not hasattr(view, "permission") or request.user.has_perm(view.permission)


@lru_cache(maxsize=256)  # A dashboard links to the search from each of hundreds of numbers.
def _view_at(path: str) -> Any:
    return resolve(path).func


def render_page(
    request: HttpRequest, template: str, title: str, /, *, status: int = 200, **context: Any
) -> HttpResponse:
    """Render a template that extends `backoffice/page.html`."""
    site = admin.site.each_context(request)
    return render(request, template, {**site, "title": title, **context}, status=status)
