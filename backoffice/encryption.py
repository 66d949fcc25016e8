"""Text that is stored so that only this installation's secret key can read it back."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def seal(text: str) -> str:
    return _lock().encrypt(text.encode()).decode()


def unseal(sealed: str) -> str | None:
    """None if the secret key has changed."""
    try:
        return _lock().decrypt(sealed).decode()
    except InvalidToken:
        return None


def _lock() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("sealed", "", algorithm="sha256").digest()))
