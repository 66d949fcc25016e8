"""Pulls what a connection has not yet stored. A bookmark is saved after each page's commit."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from django.utils import timezone
from pydantic import BaseModel

from backoffice.jobs.kinds import JobError, Progress
from detection_logs.importers.models import Connection
from detection_logs.importers.pull import langfuse
from detection_logs.importers.pull.account import Account, Unavailable
from detection_logs.importers.pull.connector import Connector, Page
from detection_logs.importers.pull.elevenlabs import ElevenLabs
from detection_logs.importers.pull.keys import account_of
from detection_logs.importers.pull.retell import Retell
from detection_logs.importers.pull.vapi import Vapi
from detection_logs.importers.pull.voice_calls import VoiceCalls
from detection_logs.write_path import Refused

CONNECTORS: dict[str, type[Connector]] = {"vapi": Vapi, "retell": Retell, "elevenlabs": ElevenLabs}
OVERLAP = timedelta(hours=1)
"""A platform may list a call some time after it began."""
WAIT_FOR_AN_END = timedelta(days=7)
DOCUMENTS_EVERY = timedelta(days=1)


class Bookmark(BaseModel):
    first_day: date | None = None
    """The connection's, when this bookmark was begun."""
    listed_until: datetime | None = None
    began: datetime | None = None
    """With `cursor`, of a listing that has not reached its end."""
    cursor: str = ""
    awaited: dict[str, datetime] = {}
    """Calls that had not ended or could not be fetched, and since when."""
    documents_read: dict[str, datetime] = {}


@dataclass
class Pulled:
    stored: int = 0
    unchanged: int = 0
    waiting: int = 0
    errors: list[str] = field(default_factory=list)


def pull(connection: Connection, progress: Progress) -> Pulled:
    """The connection keeps the reason for a failure, for its page."""
    row = Connection.objects.filter(pk=connection.pk)
    try:
        pulled = Pull(connection, account_of(connection), progress).run()
    except (JobError, Refused) as error:
        unread = f"{connection}'s list is not as expected. Check the API address. {error}"
        row.update(problem=(problem := unread if isinstance(error, Refused) else str(error)))
        raise JobError(problem) from None
    row.update(pulled_at=timezone.now(), problem=" ".join(pulled.errors[:1]))
    return pulled


class Pull:
    def __init__(self, connection: Connection, account: Account, progress: Progress) -> None:
        self.connection, self.account, self.progress = connection, account, progress
        self.pulled = Pulled()
        self.mark = Bookmark.model_validate(connection.bookmark)
        if self.mark.first_day != connection.since:
            self.mark = Bookmark(first_day=connection.since, awaited=self.mark.awaited)

    def run(self) -> Pulled:
        if self.connection.vendor not in CONNECTORS:
            began = timezone.now()
            for stored in langfuse.pull(self.account, self._since(), self._report):
                self.pulled.stored += stored.stored
                self.pulled.unchanged += stored.unchanged
                self.pulled.errors += stored.reasons
            self._save(listed_until=began)
            return self.pulled
        calls = VoiceCalls(self.connection, CONNECTORS[self.connection.vendor](self.account))
        awaited = list(self.mark.awaited)
        for at in range(0, len(awaited), 100):
            self._store(calls, Page(dict.fromkeys(awaited[at : at + 100]), self.mark.cursor))
        if self.mark.cursor:
            self._resume(calls)
        self.mark.began = timezone.now()
        self._list(calls, calls.connector.page(self._since(), ""))
        self.pulled.waiting = len(self.mark.awaited)
        return self.pulled

    def _resume(self, calls: VoiceCalls) -> None:
        try:
            page = calls.connector.page(self._since(), self.mark.cursor)
        except Unavailable:  # A cursor does not last for ever, so the listing begins again.
            self.mark.cursor = ""
        else:
            self._list(calls, page)

    def _list(self, calls: VoiceCalls, page: Page) -> None:
        seen = set()
        while self._store(calls, page).cursor:
            if page.cursor in seen:
                raise JobError(f"{self.connection} keeps sending the same page.")
            seen.add(page.cursor)
            page = calls.connector.page(self._since(), page.cursor)
        self._save(listed_until=self.mark.began, began=None)

    def _store(self, calls: VoiceCalls, page: Page) -> Page:
        report, fetched = calls.store(page)
        failures = [each.unavailable for each in fetched if each.unavailable]
        now, awaited = timezone.now(), self.mark.awaited
        if len(failures) == len(fetched) > 1 and not awaited.keys() >= page.calls.keys():
            raise failures[0]
        for each in fetched:
            first = awaited.pop(each.id, now)
            if (each.is_unfinished or each.unavailable) and now - first < WAIT_FOR_AN_END:
                awaited[each.id] = first
            if reason := each.refused or each.unavailable:
                self.pulled.errors.append(f"Call {each.id}: {reason}")
        for id in calls.agents:
            if id not in (read := self.mark.documents_read) or now - read[id] > DOCUMENTS_EVERY:
                read[id] = now
                try:
                    calls.store_documents(id)
                except (Unavailable, Refused) as problem:  # The calls must not wait for them.
                    self.pulled.errors.append(f"The documents of {calls.agents[id]}: {problem}")
        self.pulled.stored += report.stored
        self.pulled.unchanged += report.unchanged
        self._save(cursor=page.cursor)
        self._report(self.pulled.stored + self.pulled.unchanged)
        return page

    def _since(self) -> datetime | None:
        day, until = self.mark.first_day, self.mark.listed_until
        first = timezone.make_aware(datetime.combine(day, time())) if day else None
        return max(filter(None, [first, until - OVERLAP if until else None]), default=None)

    def _report(self, done: int) -> None:
        self.progress(done, None, f"Pulling from {self.connection}")

    def _save(self, **changes: object) -> None:
        self.mark = self.mark.model_copy(update=changes)
        row = Connection.objects.filter(pk=self.connection.pk, account=self.connection.account)
        row.update(bookmark=self.mark.model_dump(mode="json"))
