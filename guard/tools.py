"""The tools that a gated agent may call, and the plain wording of their results."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

from pydantic import TypeAdapter, ValidationError

logger = logging.getLogger(__name__)


class Choice(NamedTuple):
    name: str
    arguments: str
    """JSON, as the model wrote it."""


@dataclass(frozen=True)
class Result:
    name: str
    arguments: Any
    value: Any
    plainly: str
    """The tool's template, filled in. Empty if the tool or the template failed."""


@dataclass(frozen=True)
class Tool:
    """The function's name, docstring and annotations describe it to the model.

    `template` is filled from the fields of its result, or is a function of the result.
    """

    function: Callable[..., Any]
    template: str | Callable[[Any], str]

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def _signature(self) -> TypeAdapter[Any]:
        """Pydantic validates a function's arguments by calling it with them."""
        return TypeAdapter(cast(Any, self.function))

    def definition(self) -> dict[str, Any]:
        function = {
            "name": self.name,
            "description": inspect.getdoc(self.function) or "",
            "parameters": self._signature.json_schema(),
        }
        return {"type": "function", "function": function}

    async def run(self, arguments: Mapping[str, Any]) -> Any:
        value = await asyncio.to_thread(self._signature.validate_python, arguments)
        return await value if inspect.isawaitable(value) else value

    def word(self, value: Any) -> str:
        try:
            return (
                self.template(value) if callable(self.template) else self.template.format(**value)
            )
        except Exception:
            logger.exception("The template of %s does not fit its result.", self.name)
            return ""


async def run_choice(choice: Choice, tools: Sequence[Tool]) -> Result:
    """A failure is a result too, so that the answer can tell the customer."""
    arguments: Any = choice.arguments
    if not (tool := next((tool for tool in tools if tool.name == choice.name), None)):
        return Result(choice.name, arguments, {"error": "There is no such tool."}, "")
    try:
        arguments = TypeAdapter(dict[str, Any]).validate_json(choice.arguments or "{}")
        value = await tool.run(arguments)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()]
        return Result(tool.name, arguments, {"error": "; ".join(faults)}, "")
    except Exception:  # Its message is for the log: it may hold what no customer should read.
        logger.exception("The tool %s failed.", tool.name)
        return Result(tool.name, arguments, {"error": "The tool failed."}, "")
    return Result(tool.name, arguments, value, tool.word(value))
