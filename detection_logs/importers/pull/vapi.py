"""Vapi's list holds whole calls, and is paged by their time of creation."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import AwareDatetime, Field

from detection_logs.importers.foreign import Foreign, dig
from detection_logs.importers.pull.account import with_ids
from detection_logs.importers.pull.connector import (
    Connector,
    Page,
    Recording,
    Source,
    function,
    joined,
    objects,
)
from detection_logs.importers.transcript import Raw
from grounding.fields import Name

PAGE_SIZE, MAX_PAGE_SIZE = 100, 1000
TICK = timedelta(milliseconds=1)


class Row(Foreign):
    id: Name
    created_at: AwareDatetime = Field(alias="createdAt")


class Rows(Foreign):
    calls: list[Row]


class Vapi(Connector):
    def page(self, since: datetime | None, cursor: str) -> Page:
        calls = self._list(PAGE_SIZE, since, datetime.fromisoformat(cursor) if cursor else None)
        if not calls:
            return Page({}, "")
        # A campaign creates many calls in one instant, and the page may end among them.
        oldest = min(Row.read(call).created_at for call in calls)
        calls += self._list(MAX_PAGE_SIZE, oldest, oldest + TICK)
        is_last = since is not None and oldest - TICK < since
        return Page({call["id"]: call for call in calls}, "" if is_last else str(oldest - TICK))

    def _list(self, limit: int, first: datetime | None, last: datetime | None) -> list[Raw]:
        bounds = {"createdAtGe": _written(first), "createdAtLe": _written(last)}
        Rows.read({"calls": (calls := self.account.listing("/call", limit=limit, **bounds))})
        return list(calls)

    def call(self, id: str) -> Raw | None:
        return self.account.one("/call/{}", id)

    def is_over(self, payload: Raw) -> bool:
        return payload.get("status", "ended") not in (
            *("scheduled", "queued", "ringing", "in-progress", "forwarding"),
        )

    def agent_name(self, platform_id: str) -> str:
        return dig(self._assistant(platform_id), "name") or ""

    def context(self, payload: Raw, call: Raw) -> Raw:
        members = [member.get("assistant") for member in objects(dig(payload, "squad", "members"))]
        inline = objects([payload.get("assistant"), *members])
        assistant = next((each for each in inline if each.get("name") == call["agent"]), None)
        if not assistant:
            assistant = self._assistant(call["agent"]) or {}
            is_version = assistant.get("latestVersion", "") == call.get("prompt_version")
            if not is_version and str(assistant.get("updatedAt")) > str(payload["createdAt"]):
                return {}
        messages = objects(dig(assistant, "model", "messages"))
        functions = objects([tool.get("function") for tool in self._tools(assistant)])
        return {
            "prompt": joined(m.get("content") for m in messages if m.get("role") == "system"),
            "tools": [function(f, f.get("parameters")) for f in functions if f.get("name")],
        }

    def sources(self, platform_id: str) -> Iterator[Source]:
        tools = self._tools(self._assistant(platform_id))
        for base in (base for tool in tools for base in objects(tool.get("knowledgeBases"))):
            for file in filter(None, (self.account.shared("/file/{}", id) for id in _ids(base))):
                if text := self.account.download(file.get("parsedTextUrl")):
                    content = text.decode(errors="replace")
                    article = {"id": file.get("id"), "title": file.get("name"), "content": content}
                    yield Source(article, Row.read(file).created_at)

    def recording(self, id: str) -> Recording:
        reply = self.account.request(with_ids("/call/{}/mono-recording", id))
        if reply.is_redirect:
            return Recording(link=reply.headers["Location"])
        return Recording(audio=self.account.content(reply) if reply.ok else b"")

    def _assistant(self, id: str) -> Any:
        return self.account.shared("/assistant/{}", id)

    def _tools(self, assistant: Any) -> list[Raw]:
        saved = [self.account.shared("/tool/{}", id) for id in _ids(dig(assistant, "model"))]
        return objects(dig(assistant, "model", "tools")) + objects(saved)


def _ids(holder: Any) -> list[str]:
    return list(dig(holder, "toolIds") or dig(holder, "fileIds") or [])


def _written(moment: datetime | None) -> str | None:
    if moment is None:
        return None
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
