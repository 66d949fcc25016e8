"""One conversation, as each platform would send it."""

import json

START = 1_796_119_200  # 2026-12-01 10:00 UTC
PROMPT = "You answer questions about our health plans."
ASKED, FILLER, ANSWER = "What do I pay for a specialist?", "Let me look.", "Your copay is $0."
ARGUMENTS, RESULT = '{"member": "M-17"}', '{"specialist_copay": 40}'
TURNS = [("caller", ASKED), ("agent", FILLER), ("tool", RESULT), ("agent", ANSWER)]


def vapi(id="v1", link="https://files.example/v1.wav?signature=1", connected=True):
    def step(role, seconds, **fields):
        times = {"time": (START + seconds) * 1000, "secondsFromStart": seconds}
        return {"role": role, **times, **fields}

    function = {"name": "get_plan", "arguments": ARGUMENTS}
    steps = [
        step("system", 0, message=PROMPT),
        step("user", 1, message=ASKED, endTime=0),
        step("bot", 3, message=FILLER, endTime=0),
        step("tool_calls", 4, message="", toolCalls=[{"id": "t1", "function": function}]),
        step("tool_call_result", 5, toolCallId="t1", name="get_plan", result=RESULT),
        step("bot", 6, message=ANSWER, endTime=0),
    ]
    made = "2026-12-01T09:59:58Z"
    number = {"provider": "twilio", "number": "+15550100", "twilioAccountSid": "hunter2"}
    report = {
        "type": "end-of-call-report",
        "endedReason": "customer-ended-call" if connected else "customer-did-not-answer",
        "call": {"id": id, "orgId": "o", "assistantId": "a1", "createdAt": made, "updatedAt": made},
        "assistant": {"name": "Benefits", "server": {"headers": {"X-Own": "hunter2"}}},
        "analysis": {},
        "artifact": {},
    }
    if connected:
        report["startedAt"] = "2026-12-01T10:00:00Z"
        variables = {"plan": "Gold", "phoneNumber": number}
        report["artifact"] = {"messages": steps, "recordingUrl": link, "variableValues": variables}
    return {"message": report}


def retell(id="r1", event="call_ended", connected=True, said=ASKED):
    def speech(role, text, seconds):
        words = [{"word": word, "start": seconds, "end": seconds + 1} for word in text.split()]
        return {"role": role, "content": text, "words": words}

    call = {
        "call_id": id,
        "call_type": "phone_call",
        "agent_id": "a1",
        "agent_version": 3,
        "direction": "outbound",
        "from_number": "+15550100",
        "to_number": "+15550101",
        "call_status": "ended" if connected else "not_connected",
        "retell_llm_dynamic_variables": {"plan": "Gold"},
    }
    if connected:
        nodes = {f"{age}_node_{part}": age for age in ("former", "new") for part in ("id", "name")}
        tool = {"tool_call_id": "t1", "name": "get_plan", "arguments": ARGUMENTS}
        call["start_timestamp"] = START * 1000
        call["transcript_with_tool_calls"] = [
            {"role": "node_transition", **nodes},
            speech("user", said, 1),
            speech("agent", FILLER, 3),
            {"role": "tool_call_invocation", **tool},
            {"role": "tool_call_result", "tool_call_id": "t1", "content": RESULT},
            speech("agent", ANSWER, 6),
        ]
    if event == "call_analyzed":
        call["call_analysis"] = {"call_summary": "They asked about a copay."}
        call["recording_url"] = "https://files.example/r1.wav"
    return {"event": event, "call": call}


def elevenlabs(id="e1", connected=True):
    tool = {"request_id": "t1", "tool_name": "get_plan", "tool_has_been_called": True}
    asked, result = {"params_as_json": ARGUMENTS}, {"result_value": RESULT, "is_error": False}
    steps = [
        {"role": "user", "message": ASKED, "time_in_call_secs": 1},
        {"role": "agent", "message": FILLER, "time_in_call_secs": 3, "tool_calls": [tool | asked]},
        {"role": "agent", "message": None, "time_in_call_secs": 3, "tool_results": [tool | result]},
        {"role": "agent", "message": ANSWER, "time_in_call_secs": 6, "tool_calls": None},
    ]
    variables = {"plan": "Gold", "secret__crm": "hunter2"}
    data = {
        "conversation_id": id,
        "agent_id": "a1",
        "version_id": "3",
        "status": "done" if connected else "failed",
        "transcript": steps if connected else [],
        "metadata": {"start_time_unix_secs": START, "call_duration_secs": 9},
        "conversation_initiation_client_data": {"dynamic_variables": variables},
        **{f"has_{kind}audio": True for kind in ("", "user_", "response_", "auxiliary_")},
    }
    return {"type": "post_call_transcription", "event_timestamp": START + 20, "data": data}


def livekit(id="l1", connected=True):
    def item(kind, seconds, **fields):
        return {"id": f"item_{seconds}", "type": kind, "created_at": START + seconds, **fields}

    tool = {"call_id": "t1", "name": "get_plan"}
    items = [
        item("agent_config_update", 0, instructions=PROMPT),
        item("agent_handoff", 0, new_agent_id="benefits"),
        item("message", 1, role="user", content=[ASKED]),
        item("message", 3, role="assistant", content=[FILLER]),
        item("function_call", 4, arguments=ARGUMENTS, **tool),
        item("function_call_output", 5, output=RESULT, is_error=False, **tool),
        item("message", 6, role="assistant", content=[ANSWER]),
    ]
    history = {"items": items if connected else items[:2]}
    return {
        "job_id": id,
        "agent_name": "a1",
        "chat_history": history,
        "variables": {"plan": "Gold"},
    }


PAYLOADS = {"vapi": vapi, "retell": retell, "elevenlabs": elevenlabs, "livekit": livekit}


def text(payload):
    return json.dumps(payload, ensure_ascii=False)
