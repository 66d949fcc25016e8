"""A command's options, checked by a schema."""

from typing import Any, TypeVar

from django.core.management.base import CommandError
from pydantic import BaseModel, ValidationError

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
