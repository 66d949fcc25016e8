"""The admin site: a throttled login, and a first page that suits the user's role."""

from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.forms import AuthenticationForm
from unfold.sites import UnfoldAdminSite

from backoffice.throttle import LOGINS


class LoginForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        # The address is part of the key so that a stranger cannot lock a colleague out.
        who = f"{self.request.META.get('REMOTE_ADDR')} {self.cleaned_data.get('username')}"
        if LOGINS.is_blocked(who):
            raise ValidationError(f"Too many failed logins. Try again in {LOGINS.minutes} minutes.")
        try:
            return super().clean()
        except ValidationError:
            LOGINS.note_failure(who)
            raise


class Site(UnfoldAdminSite):
    site_url = None

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        self.login_form = LoginForm

    def index(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        for permission, page in settings.FIRST_PAGES:
            if request.user.has_perm(permission):
                return redirect(page)
        return super().index(request, extra_context)
