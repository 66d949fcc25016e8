"""Invented records of one conversation, in the shapes that SDKs and logging tools write."""

import json

PROMPT, ASKED, ANSWER = "You sell tickets.", "What is the fare to Leeds?", "It is 31 pounds."
ARGUMENTS, FOUND = {"to": "Leeds"}, {"fare": 31}
RESULT = json.dumps(FOUND)
TWO = [("caller", ASKED), ("agent", ANSWER)]
WITH_TOOL = [TWO[0], ("tool", RESULT), TWO[1]]
USER, SAID = {"role": "user", "content": ASKED}, {"role": "assistant", "content": ANSWER}
EARLIER = [{"role": "user", "content": "Hello?"}, {"role": "assistant", "content": "Hello."}]
FOUR = [("caller", "Hello?"), ("agent", "Hello."), *TWO]
USAGE = {"input_tokens": 9, "output_tokens": 5}


def text(words, kind="text", **more):
    return {"type": kind, "text": words, **more}


def assistant(*blocks, **more):
    return {"role": "assistant", "content": list(blocks), **more}


def pair(role_key, caller, agent, text_key, key="messages"):
    return {key: [{role_key: caller, text_key: ASKED}, {role_key: agent, text_key: ANSWER}]}


COMPLETION = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "created": 1796119200,
    "model": "a-model",
    "choices": [{"index": 0, "finish_reason": "stop", "message": SAID | {"annotations": []}}],
}
OUTPUT_MESSAGE = {"type": "message", "id": "m", "status": "completed"} | assistant(
    text(ANSWER, "output_text", annotations=[])
)
RESPONSE = {
    "id": "resp_1",
    "object": "response",
    "created_at": 1796119200,
    "model": "a-model",
    "instructions": PROMPT,
    "access_programs": None,
    "parallel_tool_calls": True,
    "tool_choice": "auto",
    "tools": [],
    "text": {"format": {"type": "text"}, "verbosity": "medium"},
    "output": [
        {"type": "reasoning", "id": "r", "summary": [text("I look it up.", "summary_text")]},
        {"type": "mcp_call", "id": "t", "name": "fare", "server_label": "rail"}
        | {"arguments": json.dumps(ARGUMENTS), "output": RESULT},
        OUTPUT_MESSAGE,
    ],
}
SPOKEN = {
    "role": "assistant",
    "content": None,
    "audio": {"id": "a", "data": "UklG", "expires_at": 1, "transcript": ANSWER},
}
ANTHROPIC = {
    "system": [text(PROMPT, cache_control={"type": "ephemeral"})],
    "messages": [
        USER,
        assistant(
            {"type": "redacted_thinking", "data": "abc"},
            {"type": "tool_use", "id": "t", "name": "fare", "input": ARGUMENTS},
        ),
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "t", "content": RESULT}],
        },
        assistant(text("It is "), text("31 pounds", citations=[]), text(".")),
    ],
}
ANTHROPIC_REPLY = assistant(
    text(ANSWER), id="msg_1", type="message", model="a-model", stop_reason="end_turn", usage=USAGE
)
BEDROCK = {
    "modelId": "a-model",
    "system": [{"text": PROMPT}, {"cachePoint": {"type": "default"}}],
    "messages": [
        {"role": "user", "content": [{"guardContent": {"text": {"text": ASKED}}}]},
        assistant(
            {"reasoningContent": {"reasoningText": {"text": "I look it up.", "signature": "s"}}},
            {"toolUse": {"toolUseId": "t", "name": "fare", "input": ARGUMENTS}},
        ),
        {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": "t", "content": [{"json": FOUND}]}}],
        },
    ],
}
BEDROCK_REPLY = {"output": {"message": assistant({"text": ANSWER})}, "stopReason": "end_turn"}
GEMINI = {
    "systemInstruction": {"role": "user", "parts": [{"text": PROMPT}]},
    "contents": [
        {"role": "user", "parts": [{"text": ASKED}]},
        {
            "role": "model",
            "parts": [
                {"text": "I look it up.", "thought": True},
                {"functionCall": {"name": "fare", "args": ARGUMENTS}, "thoughtSignature": "c2ln"},
            ],
        },
        {"role": "user", "parts": [{"functionResponse": {"name": "fare", "response": FOUND}}]},
    ],
}
GEMINI_REPLY = {
    "candidates": [
        {"content": {"role": "model", "parts": [{"text": ANSWER}]}, "finishReason": "STOP"}
    ],
    "modelVersion": "a-model",
}
ASKS = {"name": "fare", "args": ARGUMENTS, "id": "t", "type": "tool_call"}
FUNCTION = {"name": "fare", "arguments": json.dumps(ARGUMENTS)}
LANGCHAIN = [
    {"type": "system", "content": PROMPT},
    {"type": "human", "content": ASKED, "id": "1"},
    {
        "type": "ai",
        "content": [{"type": "tool_use", "id": "t", "name": "fare", "input": ARGUMENTS}],
        "tool_calls": [ASKS],
        "additional_kwargs": {
            "tool_calls": [{"id": "t", "type": "function", "function": FUNCTION}]
        },
    },
    {"type": "tool", "content": RESULT, "tool_call_id": "t", "status": "success", "id": "3"},
    {"type": "ai", "content": ANSWER, "response_metadata": {"finish_reason": "stop"}},
]
CLASSES = {"system": "System", "human": "Human", "ai": "AI", "tool": "Tool"}


def constructor(message):
    path = ["langchain", "schema", "messages", f"{CLASSES[message['type']]}Message"]
    kwargs = {name: value for name, value in message.items() if name != "type"}
    return {"lc": 1, "type": "constructor", "id": path, "kwargs": kwargs}


def vercel(kind, **more):
    return {"type": kind, "toolCallId": "t", "toolName": "fare", **more}


WITH_TOOLS = {
    "Anthropic": ANTHROPIC,
    "Bedrock's invocation log": {
        "schemaType": "ModelInvocationLog",
        "input": {"inputContentType": "application/json", "inputBodyJson": BEDROCK},
        "output": {"outputBodyJson": BEDROCK_REPLY, "outputTokenCount": 5},
    },
    "Gemini": GEMINI | GEMINI_REPLY,
    "Responses": {"request": {"instructions": PROMPT, "input": ASKED}, "response": RESPONSE},
    "LangChain": {"messages": LANGCHAIN},
    "LangChain's history": [{"type": each["type"], "data": each} for each in LANGCHAIN],
    "LangChain's constructors": {"messages": [list(map(constructor, LANGCHAIN))]},
    "LangGraph": {"inputs": {"messages": [USER]}, "outputs": {"messages": LANGCHAIN}},
    "the AI SDK's model messages": {
        "system": PROMPT,
        "messages": [
            USER,
            assistant(vercel("tool-call", input=ARGUMENTS)),
            {
                "role": "tool",
                "content": [vercel("tool-result", output={"type": "json", "value": FOUND})],
            },
            SAID,
        ],
    },
    "the AI SDK's UI messages": {
        "system": PROMPT,
        "messages": [
            {"id": "1", "role": "user", "content": ASKED, "parts": [text(ASKED)]},
            {
                "role": "assistant",
                "parts": [
                    {"type": "step-start"},
                    {"type": "tool-fare", "toolCallId": "t", "input": ARGUMENTS, "output": FOUND},
                    text(ANSWER, state="done"),
                ],
            },
        ],
    },
    "Ollama": {
        "messages": [
            {"role": "system", "content": PROMPT},
            USER,
            {
                "role": "assistant",
                "thinking": "I look it up.",
                "tool_calls": [{"function": FUNCTION}],
            },
            {"role": "tool", "content": RESULT},
        ],
        "message": SAID,
    },
    "a call and a result on the message": {
        "system": PROMPT,
        "messages": [USER, SAID | {"tool_call": FUNCTION, "tool_result": FOUND}],
    },
    "a trace of events": {
        "system": PROMPT,
        "trace": [
            {"event_type": "user_utterance", "utterance": ASKED},
            {"event_type": "tool_call", "tool_name": "fare", "params": ARGUMENTS},
            {"event_type": "tool_response", "tool_name": "fare", "response": FOUND},
            {"event_type": "agent_utterance", "utterance": ANSWER},
        ],
    },
    "ShareGPT": {
        "system": PROMPT,
        "conversations": [
            {"from": "human", "value": ASKED},
            {"from": "function_call", "value": json.dumps(FUNCTION)},
            {"from": "observation", "value": RESULT},
            {"from": "gpt", "value": ANSWER},
        ],
    },
    "a result logged with the reply": {
        "system_prompt": PROMPT,
        "messages": [
            USER,
            SAID | {"tool_calls": [{"name": "fare", "args": ARGUMENTS, "result": FOUND}]},
        ],
    },
}

# Each of these gives TWO.
PLAIN = {
    "beside: a whole completion": {"request": {"messages": [USER]}, "response": COMPLETION},
    "beside: a batch's line": {"body": {"messages": [USER]}, "response": {"body": COMPLETION}},
    "beside: Anthropic's message": {"messages": [USER], "response": ANTHROPIC_REPLY},
    "beside: Anthropic's content": {"messages": [USER], "output": [text(ANSWER)]},
    "beside: strings of JSON": {
        "request": json.dumps({"messages": [USER]}),
        "response": json.dumps(COMPLETION),
    },
    "beside: bare text": {"messages": [USER], "completion": ANSWER},
    "beside: an object of text": {"messages": [USER], "reply": {"text": ANSWER, "ms": 80}},
    "beside: a repeat": {"messages": [USER, SAID], "response": COMPLETION, "output_text": ANSWER},
    "beside: no list": {"question": ASKED, "answer": ANSWER},
    "beside: a prompt": {"prompt": ASKED, "choices": [{"text": ANSWER, "index": 0}]},
    "beside: Gemini with no roles": {
        "contents": [{"parts": [{"text": ASKED}]}],
        "response": GEMINI_REPLY,
    },
    "spoken: a completion": {"messages": [USER], "choices": [{"message": SPOKEN}]},
    "spoken: Realtime": {
        "items": [
            {
                "type": "message",
                "role": "user",
                "content": [{"type": "input_audio", "transcript": ASKED}],
            },
            assistant(
                {"type": "output_audio", "audio": "UklG", "transcript": ANSWER}, type="message"
            ),
        ]
    },
    "spoken: and written": {"messages": [USER, SPOKEN | SAID]},
    "key: message": pair("role", "USER", "CHATBOT", "message", "chat_history"),
    "key: utterance": pair("speaker", "caller", "agent", "utterance", "turns"),
    "key: body": pair("sender", {"type": "user"}, {"type": "bot"}, "body", "events"),
    "key: deep inside": {"data": {"conversation_id": "x"} | pair("role", "user", "ai", "msg")},
    "key: Assistants": {"data": [USER, assistant(text({"value": ANSWER, "annotations": []}))]},
    "key: beside a type": {"messages": [USER | {"type": "audio"}, SAID | {"type": "voice_call"}]},
    "key: beside a file": {"messages": [USER | {"type": "file"}, SAID | {"document": {"id": 1}}]},
    "key: beside a phone": {"from": "+15550100", "transcript": [USER, SAID]},
    "roles: capitals": pair(
        "ParticipantRole", "CUSTOMER", "Virtual Agent", "Content", "Transcript"
    ),
    "roles: events": pair("event", "user", "bot", "text", "events"),
    "roles: tuples": {"messages": [["human", ASKED], ["ai", ANSWER]]},
    "roles: as keys": {"history": [{"user": ASKED, "bot": ANSWER}]},
    "order: newest first": [SAID | {"created_at": 1796119209}, USER | {"created_at": 1796119200}],
    "more: details": {
        "summary": "They asked for a fare, and got it.",
        "transcript": f"User: {ASKED}\nAgent: {ANSWER}",
        "participants": [{"role": "supervisor", "name": "Sam Lee"}],
        "messages": [
            USER | {"intent": "ask fare", "via": "web"},
            SAID | {"reasoning_content": "I know."},
        ],
    },
    "more: like Vapi's": {"orgId": "o", "message": {"type": "text"}, "messages": [USER, SAID]},
    "more: like Retell's": {"call_id": "c", "call_status": "ended", "messages": [USER, SAID]},
}

# With the field that the refusal names.
REFUSED = [
    ({"messages": [USER, {"role": "assistant", "out": "Yes"}]}, "messages.1.out"),
    ({"messages": [USER, SAID | {"then": "And it leaves at six."}]}, "messages.1.then"),
    ({"messages": [USER, SAID | {"text": "Yes"}]}, "messages.1.text"),
    (
        {"messages": [USER, assistant(text("So."), {"type": "card", "line": "31"})]},
        "messages.1.content.1.line",
    ),
    (
        {"messages": [USER, {"role": "assistant", "metadata": {"text": ANSWER}}]},
        "messages.1.metadata.text",
    ),
    ({"messages": [USER, {"role": "assistant", "audio": {"id": "a"}}]}, "messages.1.audio"),
    ({"messages": [USER, {"role": "rep", "content": ANSWER}]}, "messages.1.role"),
    ({"messages": [USER, {"content": ANSWER}]}, "messages.1.content"),
    ({"messages": [USER, {"role": "ai", "summary": ANSWER}]}, "messages.1.summary"),
    ({"messages": [USER, {"role": "ai", "words": [{"word": "It"}]}]}, "messages.1.words.0.word"),
    ({"messages": [USER, assistant({"type": "image", "say": ANSWER})]}, "messages.1.content.0.say"),
    ({"messages": [ASKED, ANSWER]}, "messages.0"),
    ({"messages": [USER], "gen": "Yes"}, "gen"),
    ({"messages": [*EARLIER, USER], "gen": {"v": ["At six"]}}, "gen.v.0"),
    ({"messages": [USER, SAID], "answer": "30 pounds"}, "answer"),
    ({"messages": [USER], "choices": [{"delta": {"content": "It"}}]}, "choices.0.delta.content"),
    ({"messages": [USER], "choices": [{"message": SAID}, {"message": EARLIER[1]}]}, "choices.1"),
    ({"chosen": [USER, SAID], "rejected": EARLIER}, "rejected"),
    ({"id": "x", "runs": [{"messages": [USER, SAID]}, {"messages": EARLIER}]}, "runs.0"),
    ({"transcript": f"User: {ASKED}\nAgent: {ANSWER}"}, "transcript"),
    (pair("speaker", "USER", "SYSTEM", "utterance", "turns"), "role"),
    ({"messages": [USER, SAID | {"verdicts": [{"hallucination": True}]}]}, "messages.1.verdicts"),
    ({"messages": [{"role": "user", "content": None}]}, "messages"),
    ({"messages": []}, "messages"),
]
