"""The kinds of job. An app declares its own with `@job` in a module named `job_kinds`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

SHORT_QUEUE = "celery"
LONG_QUEUE = "long"


class JobError(Exception):
    """A failure that trying again will not mend. Its message is shown to the user as it is."""


class Progress(Protocol):
    def __call__(self, done: int, total: int | None = None, step: str = "") -> None:
        """Report progress. In a job that has been cancelled this raises, which ends the work."""


def no_progress(done: int, total: int | None = None, step: str = "") -> None:
    pass


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    work: Callable[..., Any]
    queue: str
    cron: str

    @property
    def needs(self) -> list[str]:
        """The parameters that have no default."""
        _, *parameters = inspect.signature(self.work).parameters.values()
        return [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]

    def check(self, params: dict[str, Any]) -> None:
        try:
            inspect.signature(self.work).bind(no_progress, **params)
        except TypeError as error:
            raise JobError(f"The parameters do not fit “{self.title}”: {error}.") from error


KINDS: dict[str, Kind] = {}

Work = TypeVar("Work", bound=Callable[..., Any])


def job(name: str, title: str, *, long: bool = False, cron: str = "") -> Callable[[Work], Work]:
    """Declare `work(progress, **params)`, which returns JSON and must be safe to run twice.

    `long` work has its own queue. `cron` is the first schedule, which the admin may then edit.
    """

    def register(work: Work) -> Work:
        KINDS[name] = Kind(name, title, work, LONG_QUEUE if long else SHORT_QUEUE, cron)
        return work

    return register
