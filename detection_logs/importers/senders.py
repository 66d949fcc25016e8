"""Decides whether a webhook's request comes from the platform, or from one of our keys."""

from django.conf import settings
from django.http import HttpRequest
from ninja.errors import HttpError

from backoffice.visibility import set_limit
from detection_logs.importers.platforms import NotSigned, Platform
from detection_logs.keys import KeyWith
from detection_logs.models import Scope


def authenticate(platform: Platform, request: HttpRequest, body: bytes) -> None:
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    token = bearer.strip() if scheme.lower() == "bearer" else ""
    proof = request.headers.get(platform.header, "") if platform.header else ""
    if platform.name == "vapi":  # Its token comes in either header, and may be one of our keys.
        token = proof = proof or token
    try:
        _check_signature(platform, proof, body)
    except NotSigned as error:
        if token and KeyWith(Scope.INGEST).authenticate(request, token):
            return
        raise HttpError(401, str(error)) from None
    set_limit(None)  # A platform's secret is the whole installation's.


def _check_signature(platform: Platform, proof: str, body: bytes) -> None:
    if not (proof and platform.check):
        signed = f"the {platform.header} header, or " if platform.header else ""
        raise NotSigned(f"Send {signed}a valid key with the `ingest` scope as a bearer token.")
    setting = f"MISSPOKE_{platform.name.upper()}_SECRET"
    if not (secrets := settings.WEBHOOK_SECRETS.get(platform.name)):
        raise NotSigned(f"The request has no valid key, and {setting} is not set.")
    if not any(platform.check(proof, body, secret) for secret in secrets):
        raise NotSigned(f"The request's {platform.header} does not fit {setting}.")
