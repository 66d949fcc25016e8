"""Retell's list holds no transcripts. A prompt belongs to the agent's response engine."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from detection_logs.bodies import parse_json
from detection_logs.importers.foreign import Foreign, dig
from detection_logs.importers.pull.connector import (
    PASSAGES,
    Connector,
    Page,
    Recording,
    function,
    joined,
    objects,
)
from detection_logs.importers.transcript import Raw
from grounding.fields import Name, OptionalText

PAGE_SIZE = 100
ENGINES = {"llm_id": "/get-retell-llm/{}", "conversation_flow_id": "/get-conversation-flow/{}"}


class Row(Foreign):
    call_id: Name


class Rows(Foreign):
    items: list[Row]
    has_more: bool = False
    pagination_key: OptionalText = ""


class Retell(Connector):
    def page(self, since: datetime | None, cursor: str) -> Page:
        body: Raw = {"limit": PAGE_SIZE, "sort_order": "descending"}
        if cursor:
            body["pagination_key"] = cursor
        if since:
            later = {"type": "number", "op": "ge", "value": int(since.timestamp() * 1000)}
            body["filter_criteria"] = {"start_timestamp": later}
        rows = Rows.read(self.account.listing("/v3/list-calls", body))
        ids = dict.fromkeys(row.call_id for row in rows.items)
        return Page(ids, rows.pagination_key if rows.has_more else "")

    def call(self, id: str) -> Raw | None:
        return self.account.one("/v2/get-call/{}", id)

    def is_over(self, payload: Raw) -> bool:
        return payload.get("call_status") not in ("registered", "ongoing")

    def agent_name(self, platform_id: str) -> str:
        return dig(self.account.shared("/get-agent/{}", platform_id), "agent_name") or ""

    def context(self, payload: Raw, call: Raw) -> Raw:
        engine, passages = self._engine(call), self._passages(payload)
        began = payload.get("start_timestamp") or 0
        edited = (engine.get("last_modification_timestamp") or 0) > began
        if edited and not engine.get("is_published"):  # A draft changes under the same version.
            engine = {}
        steps = objects(engine.get("states")) + objects(engine.get("nodes"))
        holders = [engine, *steps]
        tools = [t for h in holders for t in objects(h.get("general_tools") or h.get("tools"))]
        general = [engine.get("general_prompt"), engine.get("global_prompt")]
        by_name = {t["name"]: function(t, t.get("parameters")) for t in tools if t.get("name")}
        defaults = engine.get("default_dynamic_variables") or {}
        return {
            "prompt": joined([*general, *map(_instruction, steps)]),
            "tools": list(by_name.values()),
            "variables": defaults | ({PASSAGES: passages} if passages else {}),
        }

    def recording(self, id: str) -> Recording:
        call = self.call(id) or {}
        return Recording(link=call.get("recording_url") or call.get("scrubbed_recording_url") or "")

    def _engine(self, call: Raw) -> Raw:
        """Empty for an agent that runs on the team's own model, whose prompt Retell never sees."""
        agent = self.account.shared(
            "/get-agent/{}", call["agent"], version=call.get("prompt_version")
        )
        named = dig(agent, "response_engine") or {}
        version = None if named.get("version") is None else int(named["version"])
        for field, path in ENGINES.items():
            if id := named.get(field):
                engine = self.account.shared(path, id, version=version) or {}
                return engine | {"is_published": agent.get("is_published")}
        return {}

    def _passages(self, payload: Raw) -> list[str]:
        if url := payload.get("knowledge_base_retrieved_contents_url"):
            with suppress(ValueError):
                return list(dict.fromkeys(_sentences(parse_json(self.account.download(url)))))
        return []


def _instruction(step: Raw) -> str:
    text = step.get("state_prompt") or dig(step, "instruction", "text")
    return f"## {step.get('name') or step.get('id')}\n{text}" if text else ""


def _sentences(value: Any) -> list[str]:
    """Retell does not document this file. Its passages are the strings that have several words."""
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if "query" not in key]
    if isinstance(value, list):
        return [text for inner in value for text in _sentences(inner)]
    return [value] if isinstance(value, str) and " " in value else []
