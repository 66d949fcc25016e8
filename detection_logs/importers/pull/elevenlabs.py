"""ElevenLabs' list holds no transcripts. A turn names the chunks that were retrieved for it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from detection_logs.importers.foreign import Foreign, dig
from detection_logs.importers.pull.account import with_ids
from detection_logs.importers.pull.connector import (
    PASSAGES,
    Connector,
    Page,
    Recording,
    Source,
    function,
    joined,
    objects,
)
from detection_logs.importers.transcript import Raw
from grounding.fields import Name, OptionalText

PAGE_SIZE = 100
AUDIO = "/v1/convai/conversations/{}/audio"


class Row(Foreign):
    conversation_id: Name


class Rows(Foreign):
    conversations: list[Row]
    has_more: bool = False
    next_cursor: OptionalText = ""


class ElevenLabs(Connector):
    def page(self, since: datetime | None, cursor: str) -> Page:
        listed = self.account.listing(
            "/v1/convai/conversations",
            page_size=PAGE_SIZE,
            cursor=cursor or None,
            call_start_after_unix=int(since.timestamp()) - 1 if since else None,
        )
        rows = Rows.read(listed)
        ids = dict.fromkeys(row.conversation_id for row in rows.conversations)
        return Page(ids, rows.next_cursor if rows.has_more else "")

    def call(self, id: str) -> Raw | None:
        return self.account.one("/v1/convai/conversations/{}", id)

    def is_over(self, payload: Raw) -> bool:
        return payload.get("status") not in ("initiated", "in-progress", "processing")

    def agent_name(self, platform_id: str) -> str:
        return dig(self._agent(platform_id), "name") or ""

    def context(self, payload: Raw, call: Raw) -> Raw:
        agent = self._agent(call["agent"], version := call.get("prompt_version"))
        edited = dig(agent, "metadata", "updated_at_unix_secs") or 0
        if not version and edited > (dig(payload, "metadata", "start_time_unix_secs") or 0):
            agent = None
        nodes = objects(list((dig(agent, "workflow", "nodes") or {}).values()))
        prompts = [_setup(agent).get("prompt"), *(node.get("additional_prompt") for node in nodes)]
        passages = self._passages(payload, call["agent"])
        audio = self.account.base_url + with_ids(AUDIO, payload["conversation_id"])
        return {
            "prompt": joined(prompts),
            "tools": [function(tool, _parameters(tool)) for tool in self._tools(_setup(agent))],
            "variables": {PASSAGES: passages} if passages else {},
            "recording_url": audio if payload.get("has_audio") else "",
        }

    def sources(self, platform_id: str) -> Iterator[Source]:
        for named in objects(_setup(self._agent(platform_id)).get("knowledge_base")):
            document = self.account.one("/v1/convai/knowledge-base/{}", named.get("id", ""))
            if content := dig(document, "extracted_inner_html"):
                article = {"id": named["id"], "title": document.get("name"), "content": content}
                edited = dig(document, "metadata", "last_updated_at_unix_secs") or 0
                yield Source(article, datetime.fromtimestamp(edited, UTC))

    def recording(self, id: str) -> Recording:
        reply = self.account.request(with_ids(AUDIO, id))
        return Recording(audio=self.account.content(reply) if reply.status_code == 200 else b"")

    def _agent(self, id: str, version: str | None = None) -> Any:
        return self.account.shared("/v1/convai/agents/{}", id, version_id=version)

    def _tools(self, setup: Raw) -> list[Raw]:
        if not (tools := objects(setup.get("tools"))):
            ids = setup.get("tool_ids") or []
            saved = [self.account.shared("/v1/convai/tools/{}", id) for id in ids]
            tools = objects([dig(tool, "tool_config") for tool in saved])
        return [tool for tool in tools if tool.get("name")]

    def _passages(self, payload: Raw, platform_id: str) -> list[str]:
        passages = []
        for step in objects(payload.get("transcript")):
            if (dig(step, "agent_metadata", "agent_id") or payload["agent_id"]) != platform_id:
                continue
            for named in objects(dig(step, "rag_retrieval_info", "chunks")):
                chunk = self.account.shared(
                    "/v1/convai/knowledge-base/{}/chunk/{}",
                    named.get("document_id", ""),
                    named.get("chunk_id", ""),
                    embedding_model=dig(step, "rag_retrieval_info", "embedding_model"),
                )
                passages.append(dig(chunk, "content"))
        return list(dict.fromkeys(filter(None, passages)))


def _setup(agent: Any) -> Raw:
    return dig(agent, "conversation_config", "agent", "prompt") or {}


def _parameters(tool: Raw) -> Any:
    web = tool.get("api_schema") or {}
    return (
        tool.get("parameters") or web.get("request_body_schema") or web.get("query_params_schema")
    )
