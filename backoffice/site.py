"""The admin site: a throttled login, and a first page that suits the user's role."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.sites import UnfoldAdminSite

from backoffice.login import LoginForm, remember_browser


class Site(UnfoldAdminSite):
    site_url = None
    login_template = "backoffice/login.html"

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        self.login_form = LoginForm

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().login(request, {"has_single_sign_on": bool(settings.OIDC_ISSUER)})
        if request.user.is_authenticated:
            remember_browser(response, request.user.get_username(), request.path)
        return response

    def index(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        for permission, page in settings.FIRST_PAGES:
            if request.user.has_perm(permission):
                return redirect(page)
        if request.user.get_all_permissions():
            return super().index(request, extra_context)
        from backoffice.errors import no_group  # It needs this site, which is still being made.

        return no_group(request)
