"""A vendor's key: where it comes from, how it is kept, and the one address that gets it."""

import os
from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import urlsplit

from backoffice.encryption import unseal
from backoffice.jobs.kinds import JobError
from detection_logs.importers.models import Connection
from detection_logs.importers.pull.account import Account

RETRIES = 8
"""With doubling waits, that rides out about two minutes of refusals."""
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Login(NamedTuple):
    base_url: str
    variables: tuple[str, ...]
    headers: Callable[[str], dict[str, str]]


def _bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


LOGINS = {
    "vapi": Login("https://api.vapi.ai", ("VAPI_API_KEY",), _bearer),
    "retell": Login("https://api.retellai.com", ("RETELL_API_KEY",), _bearer),
    "elevenlabs": Login(
        "https://api.elevenlabs.io", ("ELEVENLABS_API_KEY",), lambda key: {"xi-api-key": key}
    ),
    "langfuse": Login(
        "https://cloud.langfuse.com",
        ("LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY"),
        lambda pair: {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"},
    ),
}


def key_from_environment(vendor: str) -> str:
    names = LOGINS[vendor].variables
    if not all(parts := [os.environ.get(name, "").strip() for name in names]):
        raise JobError(f"Set {' and '.join(names)}, or add a connection on its page.")
    return ":".join(parts)


def account_hash(vendor: str, base_url: str, key: str) -> str:
    """It also checks them, since every key passes through here before it is first used."""
    if not (key.isascii() and key.isprintable()):
        raise JobError("The key holds a character that no key has. Copy it again.")
    try:
        address = urlsplit(base_url := base_url.rstrip("/") or LOGINS[vendor].base_url)
        is_local = address.scheme == "http" and address.hostname in THIS_MACHINE
    except ValueError:
        raise JobError("The API address is not an address.") from None
    if not (is_local or (address.scheme == "https" and address.hostname)) or address.username:
        raise JobError("The API address must begin with https://, since the key is sent to it.")
    return sha256(f"{vendor} {base_url} {key}".encode()).hexdigest()


def account_of(connection: Connection, retries: int = RETRIES) -> Account:
    sealed = connection.sealed_key
    if not (key := unseal(sealed) if sealed else key_from_environment(connection.vendor)):
        raise JobError("Misspoke's secret key has changed. Enter this connection's key again.")
    # Otherwise a key in the environment could go to the address that came with another.
    if account_hash(connection.vendor, connection.base_url, key) != connection.account:
        raise JobError("This connection was made with another key. Enter its key again.")
    login = LOGINS[connection.vendor]
    base_url = connection.base_url or login.base_url
    return Account(str(connection), base_url, login.headers(key), retries)
