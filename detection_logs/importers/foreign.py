"""A base for other people's formats, which are read leniently."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from detection_logs.write_path import Refused
from detection_logs.write_path.validation import shown
from grounding.fields import storable


class Foreign(BaseModel):
    """Only the fields that a subclass lists are read, and null is the same as absent."""

    model_config = ConfigDict(extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            return sent
        return {name: value for name, value in sent.items() if value is not None}

    @classmethod
    def read(cls, sent: Any) -> Self:
        try:
            return cls.model_validate(sent)
        except ValidationError as error:
            first = error.errors(include_url=False)[0]
        message = "This should be a JSON object" if first["type"] == "model_type" else first["msg"]
        if not isinstance(first["input"], dict | list):
            message += f" (received {shown(first['input'])})"
        raise Refused(storable(".".join(map(str, first["loc"])))[:200], f"{message}.")


def dig(value: Any, *path: str) -> Any:
    """The value at the end of a path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
