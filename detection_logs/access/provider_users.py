"""Turns what the provider says of a person into a user with roles and agents."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.db import transaction

from backoffice.visibility import unlimited
from detection_logs.models import Identity
from detection_logs.spellings import agent_called
from grounding.fields import storable

ADMINS = "admins"


class NotAdmitted(Exception):
    pass


def user_for(claims: Mapping[str, Any]) -> User:
    named = claims.get(settings.OIDC_GROUPS_CLAIM) or []
    theirs = named if isinstance(named, list) else [named]
    grants = [(role, agent) for group, role, agent in settings.OIDC_GROUPS if group in theirs]
    who = {"issuer": claims["iss"], "subject": claims["sub"]}
    with unlimited(), transaction.atomic():
        identity = Identity.objects.filter(**who).first()
        if grants and not identity:
            identity = Identity.objects.create(user=_first_login(claims), **who)
        if identity:
            _apply(identity.user, grants)
    if not (identity and grants):
        raise NotAdmitted("None of your groups has a role here. Ask an admin to give it one.")
    if not identity.user.is_active:
        raise NotAdmitted("An admin has turned off your account.")
    return identity.user


def _apply(user: Any, grants: list[tuple[str, str]]) -> None:
    roles = {role for role, _ in grants}
    user.is_superuser = ADMINS in roles
    user.save(update_fields=["is_superuser"])
    user.groups.set(Group.objects.filter(name__in=roles))
    if any(agent for _, _, agent in settings.OIDC_GROUPS):  # Otherwise an admin sets the limits.
        user.agents.set(agent_called(agent) for _, agent in grants if agent)


def _first_login(claims: Mapping[str, Any]) -> User:
    """A name proves nothing, as people can often choose theirs. A verified address does."""
    email = storable(str(claims.get("email") or ""))[:254]
    if email and claims.get("email_verified") is True:
        local = User.objects.filter(email__iexact=email, is_superuser=False, identity=None)
        if len(local) == 1:
            local[0].set_unusable_password()  # Or leaving the provider would not lock them out.
            local[0].save()
            return local[0]
    wanted = storable(str(claims.get("preferred_username") or email or claims["sub"]))[:140]
    names = (User.normalize_username(f"{wanted}-{n}" if n > 1 else wanted) for n in count(1))
    name = next(name for name in names if not User.objects.filter(username__iexact=name).exists())
    return User.objects.create_user(name, email, is_staff=True)
