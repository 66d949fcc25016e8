"""Logging in through an OpenID Connect provider."""

import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from backoffice import audit
from detection_logs.access.provider_users import NotAdmitted, user_for

logger = logging.getLogger(__name__)

SESSION = timedelta(hours=12)
"""The provider's groups are read at each login, so a change there holds within this time."""
NEXT = "after single sign-on"


def begin(request: HttpRequest) -> HttpResponse:
    request.session[NEXT] = request.GET.get("next", "")
    return _with_provider(request, _send_to_provider)


def finish(request: HttpRequest) -> HttpResponse:
    return _with_provider(request, _log_in)


def _send_to_provider(request: HttpRequest, provider: Any) -> HttpResponse:
    # Okta and Dex give groups only for this scope, and others refuse a scope that they don't know.
    offered = provider.load_server_metadata().get("scopes_supported", [])
    scope = "openid email profile" + " groups" * ("groups" in offered)
    path = reverse("sso:finish")
    back = settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    return provider.authorize_redirect(request, back, scope=scope)


def _log_in(request: HttpRequest, provider: Any) -> HttpResponse:
    token = provider.authorize_access_token(request)
    if not (claims := token.get("userinfo")):
        raise NotAdmitted("The provider sent no ID token.")
    if settings.OIDC_GROUPS_CLAIM not in claims and "userinfo_endpoint" in provider.server_metadata:
        claims = {**provider.userinfo(token=token), **claims}
    user, wanted = user_for(claims), request.session.pop(NEXT, "")
    auth.login(request, user)
    request.session.set_expiry(SESSION)
    audit.record(user, "signed on", claims["iss"])
    return redirect(wanted if _is_ours(wanted) else settings.LOGIN_REDIRECT_URL)


def _is_ours(address: str) -> bool:
    return address.startswith("/") and url_has_allowed_host_and_scheme(address, None)


def _with_provider(request: HttpRequest, step: Any) -> HttpResponse:
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.django_client import OAuth
    from joserfc.errors import JoseError

    if not settings.OIDC_ISSUER:
        raise Http404
    provider = OAuth().register(
        "provider",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        server_metadata_url=f"{settings.OIDC_ISSUER}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid", "code_challenge_method": "S256", "default_timeout": 10},
    )
    try:
        return step(request, provider)
    except NotAdmitted as refusal:
        messages.error(request, str(refusal))
    except (AuthlibBaseError, JoseError, OSError) as error:
        # Anyone can put words in the address that comes back, so they go to the log alone.
        logger.warning("Single sign-on failed: %a", str(error)[:300])
        messages.error(request, "Single sign-on failed. Try again. The server's log has the cause.")
    return redirect(settings.LOGIN_URL)
