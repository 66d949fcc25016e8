"""The kinds of job. An app declares its own with `@job` in a module named `job_kinds`."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from backoffice.jobs.arguments import ASKER, Argument, arguments_in, schema_of

SHORT_QUEUE = "celery"
LONG_QUEUE = "long"
UPKEEP = "jobs.add_job"
"""The permission for routine work that no page stands for."""


class JobError(Exception):
    """A failure that trying again will not mend. Its message is shown to the user as it is."""


class Progress(Protocol):
    def __call__(self, done: int, total: int | None = None, step: str = "") -> None:
        """Report progress. In a job that has been cancelled this raises, which ends the work."""


def no_progress(done: int, total: int | None = None, step: str = "") -> None:
    pass


@dataclass(frozen=True)
class JobKind:
    name: str
    title: str
    work: Callable[..., Any]
    permission: str
    queue: str
    cron: str
    listed: bool
    for_all: bool

    @cached_property
    def schema(self) -> type[BaseModel]:
        return schema_of(self.work)

    @property
    def arguments(self) -> list[Argument]:
        return list(arguments_in(self.schema))

    def read(self, params: Mapping[str, Any]) -> BaseModel:
        """A blank stands for the default, as in a form or a command."""
        try:
            return self.schema.model_validate({n: v for n, v in params.items() if v != ""})
        except ValidationError as error:
            fault = error.errors()[0]
            given = "" if fault["type"] == "missing" else f", not {fault['input']!r:.60}"
            problem = f"{fault['msg']}{given}"
            if fault["type"] == "extra_forbidden":
                problem = "There is no such argument"
            raise JobError(f"{self.title}: {fault['loc'][-1]}: {problem}.") from None

    def as_params(self, arguments: BaseModel) -> dict[str, Any]:
        """As they are stored. Equal jobs have equal params, however they were asked for."""
        return arguments.model_dump(mode="json", exclude_defaults=True)

    def perform(self, progress: Progress, params: Mapping[str, Any], by: str) -> Any:
        asker = {ASKER: by} if ASKER in inspect.signature(self.work).parameters else {}
        return self.work(progress, **dict(self.read(params)), **asker)


KINDS: dict[str, JobKind] = {}

Work = TypeVar("Work", bound=Callable[..., Any])


def job(
    name: str,
    title: str,
    *,
    needs: str,
    long: bool = False,
    cron: str = "",
    listed: bool = True,
    for_all: bool = False,
) -> Callable[[Work], Work]:
    """Declare `work(progress, **arguments)`, which returns JSON and must be safe to run twice.

    A user `needs` that permission to start, repeat, cancel or schedule it. `long` work has its
    own queue. `cron` is its first schedule. A kind that only its own page can sensibly start, such
    as one that takes a row's id, is not `listed` under Add job. A job runs under the limit of
    whoever started it, unless it is `for_all` agents, and then a limited user never sees its row.
    """

    def register(work: Work) -> Work:
        queue = LONG_QUEUE if long else SHORT_QUEUE
        KINDS[name] = JobKind(name, title, work, needs, queue, cron, listed, for_all)
        return work

    return register


def kind_named(name: str) -> JobKind:
    if name not in KINDS:
        raise JobError(f"There is no kind of job named {name!r}. Choose from {', '.join(KINDS)}.")
    return KINDS[name]
