"""The login. It slows down whoever guesses passwords, and nobody else."""

import secrets
from datetime import timedelta
from hashlib import sha256
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from unfold.forms import AuthenticationForm

from backoffice.throttle import LOGINS, LOGINS_TO_A_NAME, Throttle

REMEMBER_BROWSER = timedelta(days=365)


class LoginForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        counts = _counts(self.request, self.cleaned_data.get("username", ""))
        if any(throttle.is_blocked(who) for throttle, who in counts):
            raise ValidationError(f"Too many failed logins. Try again in {LOGINS.minutes} minutes.")
        try:
            return super().clean()
        except ValidationError:
            for throttle, who in counts:
                throttle.note_failure(who)
            raise


def remember_browser(response: HttpResponse, name: str, path: str) -> None:
    """OWASP's device cookie: a browser that has logged in as `name` gets a count of its own."""
    response.set_signed_cookie(
        _cookie(name),
        secrets.token_urlsafe(12),
        max_age=REMEMBER_BROWSER,
        path=path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _counts(request: HttpRequest, name: str) -> list[tuple[Throttle, str]]:
    if browser := request.get_signed_cookie(_cookie(name), None, max_age=REMEMBER_BROWSER):
        return [(LOGINS, browser)]
    # The count for the name alone holds someone who has many addresses, or makes them up.
    return [(LOGINS, f"{_address(request)} {name}"), (LOGINS_TO_A_NAME, name)]


def _cookie(name: str) -> str:
    """A cookie's name is part of its signature, so one user's cannot serve for another."""
    return f"browser-{sha256(name.encode(errors='replace')).hexdigest()[:32]}"


def _address(request: HttpRequest) -> str:
    """A peer on a private network may be our proxy, which adds its own client last."""
    peer = request.META.get("REMOTE_ADDR", "")
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    try:
        return peer if ip_address(peer).is_global else str(ip_address(forwarded))
    except ValueError:
        return peer
