"""When a call began, in a table that may give each row a time of its own."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from detection_logs.write_path import Refused

LONGEST_CALL = timedelta(days=1)


@dataclass(slots=True)
class Timeline:
    start: datetime
    end: datetime
    in_order: bool = True

    def add(self, moment: datetime) -> None:
        self.in_order &= _seconds(moment) >= _seconds(self.end)
        self.start = min(self.start, moment, key=_seconds)
        self.end = max(self.end, moment, key=_seconds)

    def check(self, *, numbered: bool) -> None:
        if _seconds(self.end) - _seconds(self.start) > LONGEST_CALL.total_seconds():
            raise Refused(
                "started_at",
                "This call's rows are more than a day apart. Give each call its own id, or, if "
                "it is one call, give the time on its first row only.",
            )
        if not (self.in_order or numbered):
            raise Refused(
                "started_at",
                "This call's rows are not in the order of their times. Sort them by time, or "
                "number them in a `turn` column.",
            )

    def offset_ms(self, moment: datetime) -> int | None:
        """None if the rows only repeat the start."""
        if self.start == self.end:
            return None
        return round((_seconds(moment) - _seconds(self.start)) * 1000)


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or timezone.get_default_timezone()).timestamp()
