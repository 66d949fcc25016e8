"""What the module of each voice platform provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from detection_logs.importers.pull.account import Account
from detection_logs.importers.transcript import Raw

PASSAGES = "retrieved passages"
"""The variable that holds them. As turns they would move the indexes that a webhook has given."""
SCHEMA_WORDS = ("type", "description", "enum", "required")


class Page(NamedTuple):
    calls: dict[str, Raw | None]
    """By id, with the call itself where the list holds it whole."""
    cursor: str
    """Empty after the last page. A page before that may well have no calls."""


class Recording(NamedTuple):
    link: str = ""
    audio: bytes = b""


class Source(NamedTuple):
    """A knowledge-base article, with the time from which it is known to have read so."""

    article: Raw
    since: datetime


class Connector(ABC):
    """Its methods run in several threads, so they never use the database."""

    def __init__(self, account: Account) -> None:
        self.account = account

    @abstractmethod
    def page(self, since: datetime | None, cursor: str) -> Page:
        """The newest calls come first, so that reviewing can begin before the pull ends."""

    @abstractmethod
    def call(self, id: str) -> Raw | None:
        """As the platform's reader takes it. None if the platform no longer has it."""

    @abstractmethod
    def is_over(self, payload: Raw) -> bool: ...

    @abstractmethod
    def agent_name(self, platform_id: str) -> str: ...

    @abstractmethod
    def context(self, payload: Raw, call: Raw) -> Raw:
        """The fields that a webhook lacks. What was edited after the call began is left out."""

    @abstractmethod
    def recording(self, id: str) -> Recording: ...

    def sources(self, platform_id: str) -> Iterator[Source]:
        return iter(())


def objects(value: Any) -> list[Raw]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def joined(texts: Iterable[Any]) -> str:
    return "\n\n".join(text for text in texts if isinstance(text, str) and text.strip())


def function(tool: Raw, parameters: Any) -> Raw:
    """A vendor's tool also holds its address, headers and constants, which may be secret."""
    described = {"name": tool["name"], "description": tool.get("description") or ""}
    schema = {"parameters": _schema(parameters)} if isinstance(parameters, dict) else {}
    return {"type": "function", "function": described | schema}


def _schema(sent: Raw) -> Raw:
    schema = {word: sent[word] for word in SCHEMA_WORDS if sent.get(word)}
    if isinstance(fields := sent.get("properties"), dict):
        schema["properties"] = {k: _schema(v) for k, v in fields.items() if isinstance(v, dict)}
        schema.setdefault("type", "object")
    if isinstance(sent.get("items"), dict):
        schema["items"] = _schema(sent["items"])
    return schema
