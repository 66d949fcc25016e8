"""Reads a tool's call, its result, or one object that holds both."""

from typing import Any

from detection_logs.importers.messages import vocabulary as names
from detection_logs.importers.messages.fields import Field, Fields
from detection_logs.importers.messages.leftovers import is_no_speech
from detection_logs.importers.messages.vocabulary import key_of, words_of
from detection_logs.importers.transcript import Step, StepKind, as_text


def read_tool(fields: Fields, kind: Any) -> list[Step] | None:
    """None unless `kind`, which is the object's type, or its shape says that it is about a tool."""
    if fields.unwrap(*names.RESULT_WRAPPERS) or names.RESULT_TYPE.fullmatch(key_of(kind)):
        return [read_result(fields)]
    if fields.unwrap(*names.CALL_WRAPPERS) or key_of(kind) in ("toolcall", "functioncall"):
        return read_call(fields)
    marks = (*names.ARGUMENTS, *names.TOOL_NAME, *names.TOOL_ID, "status")
    if names.CALL_TYPE.fullmatch(key_of(kind)) and fields.peek(*marks):
        return read_call(fields, name=str(kind))
    if words_of(kind)[:1] == ("tool",) and fields.peek("toolcallid"):  # As "tool-getWeather".
        return read_call(fields, name=str(kind)[len("tool-") :])
    return None


def read_call(fields: Fields, name: str = "") -> list[Step]:
    fields.unwrap("function", "custom")
    id = fields.take_word(*names.TOOL_ID, "id")
    name = fields.take_word(*names.TOOL_NAME) or name
    arguments = fields.take(*names.ARGUMENTS)
    steps = [Step(StepKind.TOOL_CALL, name=name, id=id, arguments=arguments and arguments.value)]
    if result := fields.take(*names.RESULT):
        steps.append(Step(StepKind.TOOL_RESULT, result_text(result.value), name, id))
    return steps


def read_result(fields: Fields, *, by_own_id: bool = True) -> Step:
    """A block's `id` is its call's, and a message's is not."""
    id = fields.take_word(*names.TOOL_ID, *["id"] * by_own_id)
    name = fields.take_word(*names.TOOL_NAME)
    found = fields.take_all(*names.RESULT, *names.TEXT)
    texts = dict.fromkeys(result_text(field.value) for field in found)
    if not texts and (rest := fields.take_these([f for f in fields if _may_be_data(f)])):
        texts = {as_text({field.name: field.value for field in rest}): None}
    return Step(StepKind.TOOL_RESULT, "\n".join(texts), name, id)


def holds_results(message: Fields) -> bool:
    """Whether a tool's message is a list of results, each of which names its own call."""
    blocks = message.peek("parts", "content")
    return isinstance(blocks, list) and any(
        not {key_of(name) for name in block}.isdisjoint(names.RESULT_WRAPPERS)
        or names.RESULT_TYPE.fullmatch(key_of(block.get("type")))
        for block in blocks
        if isinstance(block, dict)
    )


def _may_be_data(field: Field) -> bool:
    return not (is_no_speech(field.name) or key_of(field.name) in ("iserror", "secondsfromstart"))


def result_text(result: Any) -> str:
    """Text is taken out of its blocks. Any other JSON stays JSON."""
    if isinstance(result, dict) and result.keys() == {"type", "value"}:
        wrapped = result["type"] in ("text", "json", "content", "error-text", "error-json")
        return result_text(result["value"]) if wrapped else as_text(result)
    if not (isinstance(result, list) and result and all(map(_is_block, result))):
        return as_text(result)
    return "\n".join(filter(None, map(_block_text, result)))


def _is_block(block: Any) -> bool:
    if not isinstance(block, dict):
        return isinstance(block, str)
    return bool(block.get("type")) or block.keys() in ({"text"}, {"json"})


def _block_text(block: Any) -> str:
    if isinstance(block, str):
        return block
    if "type" not in block:
        return as_text(*block.values())
    if block["type"] in ("text", "input_text", "output_text"):
        return as_text(block.get("text", block.get("content")))
    is_media = not {"image", "audio"}.isdisjoint(words_of(block["type"]))
    return f"[{block['type']}]" if is_media else as_text(block)
