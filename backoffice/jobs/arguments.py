"""A job's arguments. Their schema is its function's annotations, and so are their form fields."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

from pydantic import BaseModel, ConfigDict, create_model
from pydantic.fields import FieldInfo

ASKER = "by"
"""A function with this parameter is told who asked. Nobody can give it as an argument."""


@dataclass(frozen=True)
class Choices:
    """As an annotation: a page may give only these values, which it knows by their names."""

    by_name: Callable[[], Mapping[str, str]]


class CommandOnly:
    """As an annotation: no page may give it, as with a folder on the server."""


@dataclass(frozen=True)
class Argument:
    path: tuple[str, ...]
    """Its name, after that of any model which holds it."""
    field: FieldInfo

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def label(self) -> str:
        return self.field.title or self.name.replace("_", " ").capitalize()

    @property
    def choices(self) -> Choices | None:
        return next((mark for mark in self.field.metadata if isinstance(mark, Choices)), None)

    @property
    def command_only(self) -> bool:
        return CommandOnly in self.field.metadata

    def value_in(self, arguments: BaseModel) -> Any:
        return reduce(getattr, self.path, arguments)

    def suits_a_page(self, value: Any) -> bool:
        if value == self.field.default:
            return True
        offered = not self.choices or value in self.choices.by_name().values()
        return offered and not self.command_only


def schema_of(work: Callable[..., Any]) -> type[BaseModel]:
    _progress, *parameters = inspect.signature(work).parameters.values()
    fields: dict[str, Any] = {
        each.name: (
            Any if each.annotation is each.empty else each.annotation,
            ... if each.default is each.empty else each.default,
        )
        for each in parameters
        if each.name != ASKER
    }
    return create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)


def arguments_in(schema: type[BaseModel], within: tuple[str, ...] = ()) -> Iterator[Argument]:
    for name, field in schema.model_fields.items():
        if inspect.isclass(field.annotation) and issubclass(field.annotation, BaseModel):
            yield from arguments_in(field.annotation, (*within, name))
        else:
            yield Argument((*within, name), field)
