"""A command's options, checked and looked up."""

from datetime import date
from pathlib import Path
from typing import Any, TypeVar

from django.core.management.base import CommandError
from pydantic import BaseModel, ValidationError

from detection_logs.models import Detector
from grounding.detector import UnknownDetector
from grounding.fields import storable
from grounding.trained.card import FILE, Card
from qa.rates.slices import BadSlice, Slice

Schema = TypeVar("Schema", bound=BaseModel)


def checked(schema: type[Schema], options: dict[str, Any]) -> Schema:
    """Options that were not given keep the schema's defaults."""
    given = {name: options[name] for name in schema.model_fields if options.get(name) is not None}
    try:
        return schema(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        flag = str(fault["loc"][0]).replace("_", "-")
        value = f", not {fault['input']!r}" if fault["type"] != "missing" else ""
        raise CommandError(f"--{flag}: {fault['msg']}{value}.") from error


def slice_named(agent: str | None, since: date | None = None, until: date | None = None) -> Slice:
    try:
        return Slice.named(agent, since=since, until=until)
    except BadSlice as error:
        raise CommandError(error) from error


def detector_named(name: str) -> Detector:
    """By its name, or by its folder."""
    try:
        if Path(name, FILE).is_file():
            name = Card.read(Path(name)).name
        found = Slice.named(detector=name).detector
    except (BadSlice, UnknownDetector, OSError) as error:
        raise CommandError(error) from error
    if not found:
        raise CommandError("The detector's name is empty.")
    return found


def instructions_in(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise CommandError(f"{path} cannot be read as UTF-8 text: {error}") from error
    if not text or text != storable(text):
        raise CommandError(f"{path} holds no instructions as UTF-8 text.")
    return text
