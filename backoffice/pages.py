"""Pages of our own that live inside the admin, behind its login."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

View = Callable[..., Any]


def page(permission: str) -> Callable[[View], View]:
    """Send strangers to the login, and answer 403 to staff who lack the permission."""

    def protect(view: View) -> View:
        return admin.site.admin_view(permission_required(permission, raise_exception=True)(view))

    return protect


def render_page(
    request: HttpRequest, template: str, title: str, /, *, status: int = 200, **context: Any
) -> HttpResponse:
    """Render a template that extends `backoffice/page.html`."""
    site = admin.site.each_context(request)
    return render(request, template, {**site, "title": title, **context}, status=status)
