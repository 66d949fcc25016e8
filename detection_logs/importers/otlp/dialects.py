"""Frameworks' own attributes for a model call, put into those of the GenAI conventions."""

import re
from collections.abc import Iterable
from typing import Any

from detection_logs.importers.transcript import Raw, decoded

INPUT, OUTPUT, TOOLS = "gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.tool.definitions"
CHOICE = "gen_ai.choice"
MESSAGE_EVENT = re.compile(
    r"gen_ai\.(system|developer|user|assistant|tool)\.message|gen_ai\.choice"
)
FLATTENED = {
    INPUT: ("llm.input_messages.", "gen_ai.prompt."),
    OUTPUT: ("llm.output_messages.", "gen_ai.completion."),
    TOOLS: ("llm.tools.",),
}
"""OpenInference's and OpenLLMetry's: a list, spread over attributes with numbers in their names."""
WRAPPERS = {"message", "message_content", "tool_call", "tool", "json_schema"}
MAX_DEPTH = 12
MODEL_CALLS = {
    "gen_ai.operation.name": ("chat", "text_completion", "generate_content"),
    "openinference.span.kind": ("LLM",),
    "llm.request.type": ("chat",),
    "ai.operationId": ("ai.generateText.doGenerate", "ai.streamText.doStream"),
}


def in_conventions(attributes: Raw, scope: str) -> Raw:
    found: Raw = {}
    for ours, prefixes in FLATTENED.items():
        for prefix in prefixes:
            if items := _unflattened(attributes, prefix):
                found[ours] = items
    if scope.startswith("pipecat") and "input" in attributes:
        said = attributes.get("output")
        found[INPUT], found[TOOLS] = attributes["input"], attributes.get("tools")
        found[OUTPUT] = [{"role": "assistant", "content": said}] if said else []
    return found | attributes


def of_events(events: Iterable[tuple[str, Any]]) -> Raw:
    """The older conventions have an event for each message, named for its role."""
    asked: list[Raw] = []
    choices: list[Raw] = []
    for name, body in events:
        fields = dict(body) if isinstance(body, dict) else {"content": body}
        if name == CHOICE:
            fields = decoded(fields.get("message")) or fields
            fields = fields if isinstance(fields, dict) else {"content": fields}
        role = "assistant" if name == CHOICE else name.split(".")[1]
        message = {"role": role, "content": fields.get("content")}
        if isinstance(calls := fields.get("tool_calls"), list):
            message["tool_calls"] = list(map(decoded, calls))
        if role == "tool":
            message["tool_call_id"] = fields.get("id")
        (choices if name == CHOICE else asked).append(message)
    has_words = any(message["content"] for message in asked + choices)
    return {INPUT: asked, OUTPUT: choices[:1]} if has_words else {}


def is_model_call(attributes: Raw) -> bool:
    return any(attributes.get(name) in values for name, values in MODEL_CALLS.items())


def _unflattened(attributes: Raw, prefix: str) -> list[Any]:
    tree: Raw = {}
    for name, value in attributes.items():
        if name.startswith(prefix):
            words = name.removeprefix(prefix).split(".", MAX_DEPTH)
            *path, last = [word for word in words if word not in WRAPPERS] or words
            branch = tree
            for word in path:
                if not isinstance(branch.get(word), dict):
                    branch[word] = {}
                branch = branch[word]
            branch[last] = value
    numbered = _with_lists({word: inner for word, inner in tree.items() if word.isdecimal()})
    return list(map(decoded, numbered))


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if all(word.isdecimal() for word in value):
        return [_with_lists(value[word]) for word in sorted(value, key=lambda n: (len(n), n))]
    return {"content" if k == "contents" else k: _with_lists(v) for k, v in value.items()}
