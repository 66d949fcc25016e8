"""API keys: making them, and checking them on a request."""

import secrets
from collections.abc import Collection, Iterable
from hashlib import sha256

from django.http import HttpRequest
from django.utils import timezone
from ninja.errors import HttpError, Throttled
from ninja.security import HttpBearer

from backoffice import audit
from backoffice.throttle import KEYS
from backoffice.visibility import set_limit
from detection_logs import sql
from detection_logs.models import Agent, ApiKey, Scope


def make_key(
    name: str, scopes: Iterable[str], *, by: object, agents: Collection[Agent] = ()
) -> tuple[ApiKey, str]:
    """The row and the secret, which is stored only as a hash and cannot be shown again."""
    secret = f"msp_{secrets.token_urlsafe(32)}"
    key = ApiKey.objects.create(
        name=name,
        prefix=secret[:10],
        digest=_digest(secret),
        scopes=sorted(set(scopes)),
        only_for=sorted({agent.pk for agent in agents}) or None,
    )
    audit.record(by, "made key", name, ", ".join([*key.scopes, *(f"only {a}" for a in agents)]))
    return key, secret


def revoke(key: ApiKey, *, by: object) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record(by, "revoked key", key.name)


class KeyWith(HttpBearer):
    """A route's `auth`. The key ends up in `request.auth`."""

    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self.scope = scope

    def authenticate(self, request: HttpRequest, token: str) -> ApiKey | None:
        key = next(iter(sql.select(ApiKey, digest=[_digest(token)])), None)
        if not key or key.revoked_at:
            # Only bad keys are held back, so one broken sender cannot stop its neighbours.
            address = request.META.get("REMOTE_ADDR", "")
            if KEYS.is_blocked(address):
                raise Throttled(wait=KEYS.minutes * 60)
            KEYS.note_failure(address)
            return None
        set_limit(key.only_for)
        if self.scope not in key.scopes:
            raise HttpError(403, f"This key lacks the `{self.scope}` scope.")
        return key


def _digest(secret: str) -> str:
    # The secret is 256 random bits, so a slow password hash would add nothing.
    return sha256(secret.encode(errors="replace")).hexdigest()
