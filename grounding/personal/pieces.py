"""What is found, and what is changed."""

from enum import StrEnum
from typing import NamedTuple


class DetailKind(StrEnum):
    CARD = "card"
    SSN = "ssn"
    SECURITY_CODE = "security_code"
    PHONE = "phone"
    EMAIL = "email"
    BIRTH_DATE = "birth_date"
    ADDRESS = "address"
    ACCOUNT = "account"
    NAME = "name"


class Piece(NamedTuple):
    """One piece of personal data. Offsets count code points."""

    kind: DetailKind
    start: int
    end: int
    text: str


class Edit(NamedTuple):
    start: int
    end: int
    new: str


def cased_like(model: str, word: str) -> str:
    if model.isupper():
        return word.upper()
    return word.capitalize() if model[:1].isupper() else word
