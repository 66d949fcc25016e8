"""A JSON value that knows its path, and an object from which a reader takes what it can place."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from detection_logs.importers.messages.vocabulary import key_of
from detection_logs.importers.transcript import decoded
from detection_logs.write_path import Refused
from grounding.fields import storable
from grounding.limits import MAX_DEPTH
from grounding.personal import mask


@dataclass(frozen=True, slots=True)
class Field:
    value: Any
    path: tuple[str | int, ...] = ()

    @property
    def name(self) -> str:
        """An item of a list goes by the list's name."""
        return next((step for step in reversed(self.path) if isinstance(step, str)), "")

    @property
    def general_path(self) -> str:
        """Without positions, so that it names this field in every message."""
        return _shown([step for step in self.path if isinstance(step, str)])

    def children(self) -> Iterator["Field"]:
        """Those that hold anything. pandas writes NaN for nothing."""
        if len(self.path) > MAX_DEPTH:
            raise self.refusal(f"JSON may be nested at most {MAX_DEPTH} deep.")
        if isinstance(value := self.value, dict | list):
            for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
                if inner not in (None, "", [], {}) and inner == inner:
                    yield Field(inner, (*self.path, step))

    def items(self) -> Iterator["Field"]:
        """One thing is often written without its list."""
        return self.children() if isinstance(self.value, list) else iter([self])

    def decoded(self) -> "Field":
        """Itself, unless it is a string that holds a JSON object or list."""
        is_json = isinstance(self.value, str) and self.value.lstrip().startswith(("{", "["))
        return Field(decoded(self.value), self.path) if is_json else self

    def refusal(self, message: str) -> Refused:
        return Refused(_shown(list(self.path)), message)


class Fields:
    """What is left of an object, by names in any spelling."""

    def __init__(self, whole: Field) -> None:
        self.whole = whole
        self._left: dict[str, list[Field]] = {}
        self._add(whole)

    def __iter__(self) -> Iterator[Field]:
        return (field for fields in self._left.values() for field in fields)

    def peek(self, *keys: str) -> Any:
        return next((self._left[key][0].value for key in keys if self._left.get(key)), None)

    def take(self, *keys: str, kind: Any = object) -> Field | None:
        for key in keys:
            for at, field in enumerate(self._left.get(key, ())):
                if isinstance(field.value, kind):
                    return self._left[key].pop(at)
        return None

    def take_all(self, *keys: str) -> list[Field]:
        return [field for key in keys for field in self._left.pop(key, ())]

    def take_these(self, fields: list[Field]) -> list[Field]:
        taken = set(map(id, fields))
        for left in self._left.values():
            left[:] = [field for field in left if id(field) not in taken]
        return fields

    def take_word(self, *keys: str) -> str:
        field = self.take(*keys, kind=str | int)
        return str(field.value) if field else ""

    def unwrap(self, *keys: str) -> bool:
        """Treat the fields of these inner objects as our own. Whether there were any."""
        found = False
        while inner := self.take(*keys, kind=dict):
            self._add(inner)
            found = True
        return found

    def _add(self, field: Field) -> None:
        for child in field.children() if isinstance(field.value, dict) else ():
            self._left.setdefault(key_of(child.name) or "?", []).append(child)


def _shown(path: list[str | int]) -> str:
    return mask(storable(".".join(map(str, path))[:200]))
