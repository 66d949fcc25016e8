"""Tool definitions, from any vendor's form to OpenAI's."""

from typing import Any

LISTS = ("tools", "functionDeclarations", "function_declarations")
WRAPPERS = ("function", "toolSpec")
SCHEMAS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema")


def functions_in(tools: list[Any]) -> list[dict[str, Any]]:
    """A vendor's built-in tool, such as a web search, cannot be played and is left out."""
    found, waiting = [], tools[::-1]
    while waiting:
        match each := waiting.pop():
            case list():
                waiting += each[::-1]
            case {"type": "function", "function": {"name": str()}}:
                found.append(each)
            case {"name": str()} if each.keys() & {"description", *SCHEMAS}:
                found.append({"type": "function", "function": _function(each)})
            case dict():
                waiting += [each[key] for key in (*LISTS, *WRAPPERS) if key in each]
    return found


def _function(tool: dict[str, Any]) -> dict[str, Any]:
    function = {key: tool[key] for key in ("name", "description") if tool.get(key)}
    schema = next((tool[key] for key in SCHEMAS if isinstance(tool.get(key), dict)), None)
    # Bedrock wraps the schema once more.
    return function | ({"parameters": schema.get("json", schema)} if schema else {})
