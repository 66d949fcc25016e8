"""The platforms' APIs on loopback, with simulated calls. A test checks the replies against SDKs."""

import json
import re
import threading
from base64 import b64encode
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from urllib.parse import parse_qsl, urlsplit

from tests.importers import payloads
from tests.importers.payloads import PROMPT, START

KEY, NAME, PASSAGE = "pk-1:a-vendors-key", "Front desk", "A specialist's visit costs $40."
ARGUMENTS = {"type": "object", "properties": {"member": {"type": "string", "description": "Id."}}}
TOOL = {"name": "get_plan", "description": "The caller's plan."}
AUDIO = b"ID3" + bytes(range(200))


def written(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


class Vendor(ThreadingHTTPServer):
    """`calls` has each id's start. `before(path)` may return a status to answer with."""

    def __init__(self, name, count=0, page_size=2):
        super().__init__(("127.0.0.1", 0), Handler)
        self.name, self.page_size, self.key = name, page_size, KEY
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = {
            f"c{n}": START + n // 3 * 86_400 * (count < 100 or 0.001) for n in range(count)
        }
        self.unfinished, self.edited, self.rows = set(), START - 100, {}
        self.requests, self.replies = [], []
        self.before = lambda path: None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # A client that is killed hangs up.

    def page(self, cursor, ids):
        """Every other page is empty, and says that more follow."""
        at = int(cursor or 0)
        first = at // 2 * self.page_size
        more = at % 2 or first + self.page_size < len(ids)
        return [] if at % 2 else ids[first : first + self.page_size], str(at + 1) if more else None

    def newest(self, first=0, last=2**40):
        return sorted(
            (i for i, at in self.calls.items() if first <= at <= last), key=self.calls.get
        )[::-1]

    def vapi(self, path, query):
        made = {"orgId": "o", "createdAt": written(START - 100), "updatedAt": written(self.edited)}
        match path:
            case ["call"]:
                bounds = {"first": query.get("createdAtGe"), "last": query.get("createdAtLe")}
                bounds = {k: datetime.fromisoformat(v).timestamp() for k, v in bounds.items() if v}
                limit = self.page_size if int(query["limit"]) < 1000 else 1000
                return "Call", [self.vapi_call(id) for id in self.newest(**bounds)[:limit]]
            case ["call", id]:
                return "Call", self.vapi_call(id)
            case ["assistant", "a1"]:
                function = {"type": "function", "function": TOOL | {"parameters": ARGUMENTS}}
                model = {"provider": "openai", "model": "gpt-4o", "tools": [function]}
                model["toolIds"] = ["t9"]
                return "Assistant", made | {"id": "a1", "name": NAME, "model": model}
            case ["tool", "t9"]:
                base = {"name": "kb", "provider": "google", "description": "", "fileIds": ["f1"]}
                return "QueryTool", made | {"id": "t9", "type": "query", "knowledgeBases": [base]}
            case ["file", "f1"]:
                return "File", made | {"id": "f1", "parsedTextUrl": f"{self.url}/signed/text"}

    def vapi_call(self, id):
        report, at = payloads.vapi(id)["message"], written(self.calls[id])
        own = {"createdAt": at, "startedAt": at, "artifact": report["artifact"]}
        own["endedReason"] = report["endedReason"]
        return report["call"] | own | {"status": "ringing" if id in self.unfinished else "ended"}

    def retell(self, path, query):
        made = {"last_modification_timestamp": int(self.edited * 1000), "version": 3}
        match path:
            case ["v3", "list-calls"]:
                since = query.get("filter_criteria", {}).get("start_timestamp", {"value": 0})
                ids, key = self.page(
                    query.get("pagination_key"), self.newest(since["value"] / 1000)
                )
                items = [payloads.retell(id, connected=False)["call"] for id in ids]
                more = {"has_more": bool(key), "pagination_key": key}
                return "CallListResponse", {"items": items, **more}
            case ["v2", "get-call", id]:
                return "PhoneCallResponse", payloads.retell(id)["call"] | {
                    "start_timestamp": int(self.calls[id] * 1000),
                    "call_status": "ongoing" if id in self.unfinished else "ended",
                    "recording_url": f"{self.url}/signed/{len(self.requests)}.wav",
                    "knowledge_base_retrieved_contents_url": f"{self.url}/signed/passages",
                }
            case ["get-agent", "a1"]:
                engine = {"type": "retell-llm", "llm_id": "m", "version": 3}
                agent = {"agent_id": "a1", "agent_name": NAME, "voice_id": "v"}
                return "AgentResponse", made | agent | {"response_engine": engine}
            case ["get-retell-llm", "m"] if query["version"] == "3":
                tool = TOOL | {
                    "type": "custom",
                    "url": "https://x.example",
                    "parameters": ARGUMENTS,
                }
                tool["headers"] = {"Authorization": "hunter2"}
                own = {"llm_id": "m", "general_prompt": PROMPT, "general_tools": [tool]}
                return "LlmResponse", made | own

    def elevenlabs(self, path, query):
        match path[2:]:
            case ["conversations"]:
                since = int(query.get("call_start_after_unix", 0))
                ids, cursor = self.page(query.get("cursor"), self.newest(since + 1))
                row = {"agent_id": "a1", "call_duration_secs": 9, "message_count": 3}
                row |= {"status": "done", "call_successful": "success"}
                starts = [(id, int(self.calls[id])) for id in ids]
                rows = [row | {"conversation_id": i, "start_time_unix_secs": s} for i, s in starts]
                more = {"has_more": bool(cursor), "next_cursor": cursor}
                return "GetConversationsPageResponseModel", {"conversations": rows, **more}
            case ["conversations", id]:
                call = payloads.elevenlabs(id)["data"]
                call["metadata"]["start_time_unix_secs"] = int(self.calls[id])
                call["status"] = "processing" if id in self.unfinished else "done"
                call["transcript"][-1]["rag_retrieval_info"] = {
                    "chunks": [{"document_id": "f1", "chunk_id": "k", "vector_distance": 0.1}],
                    "embedding_model": "e5_mistral_7b_instruct",
                    "retrieval_query": "copay",
                    "rag_latency_secs": 0.1,
                }
                return "GetConversationResponseModel", call
            case ["agents", "a1"]:
                setup = {
                    "prompt": PROMPT if query.get("version_id") == "3" else "A later prompt.",
                    "tools": [TOOL | {"type": "client", "parameters": ARGUMENTS}],
                    "knowledge_base": [{"type": "text", "name": "Plans", "id": "f1"}],
                }
                times = {f"{what}_at_unix_secs": START - 100 for what in ("created", "updated")}
                agent = {"agent_id": "a1", "name": NAME, "metadata": times}
                config = {"conversation_config": {"agent": {"prompt": setup}}}
                return "GetAgentResponseModel", agent | config
            case ["knowledge-base", "f1", "chunk", "k"]:
                chunk = {"id": "k", "name": "Plans", "content": PASSAGE}
                return "KnowledgeBaseDocumentChunkResponseModel", chunk
            case ["knowledge-base", "f1"]:
                times = {f"{what}_at_unix_secs": START - 9 for what in ("created", "last_updated")}
                who = {"is_creator": True, "creator_name": "", "creator_email": "", "role": "admin"}
                return "GetKnowledgeBaseTextResponseModel", {
                    "id": "f1",
                    "name": "Plans",
                    "extracted_inner_html": f"<p>{PASSAGE}</p>",
                    "metadata": times | {"size_bytes": 9},
                    "access_info": who,
                    "supported_usages": ["auto"],
                }

    def langfuse(self, path, query):
        rows, cursor = self.page(query.get("cursor"), self.rows[path[-1]][::-1])
        kind = "GetScoresV3Response" if path[-1] == "scores" else "ObservationsV2Response"
        return kind, {"data": rows, "meta": {"cursor": cursor, "limit": 100}}

    def validate_replies(self, types):
        """An SDK that Fern generates names its fields in snake case, and converts them first."""
        for name, reply in self.replies:
            kind = getattr(import_module(types), name)
            for each in reply if isinstance(reply, list) else [reply]:
                if self.name != "retell":
                    core = import_module(f"{types.removesuffix('.types')}.core.serialization")
                    convert = core.convert_and_respect_annotation_metadata
                    each = convert(object_=each, annotation=kind, direction="read")
                kind.model_validate(each)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        vendor, address = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = json.loads(body) if body else dict(parse_qsl(address.query))
        sent = (
            self.headers.get("xi-api-key") or self.headers.get("Authorization", " ").split(" ")[1]
        )
        vendor.requests.append((address.path, sent))
        if status := vendor.before(address.path):
            return self.answer(status, b"{}", **{"Retry-After": "0.01", "Location": "/signed/x"})
        if address.path.startswith("/signed/"):
            found = [{"response_id": 1, "kb_ids": ["kb"], "contexts": [PASSAGE]}]
            return self.answer(
                200, (PASSAGE if "text" in self.path else json.dumps(found)).encode()
            )
        if sent not in (vendor.key, b64encode(vendor.key.encode()).decode()):
            return self.answer(401, json.dumps({"message": f"Invalid key {sent}"}).encode())
        if address.path.endswith("/audio"):
            return self.answer(200, AUDIO)
        if address.path.endswith("/mono-recording"):
            return self.answer(302, b"", Location=f"{vendor.url}/signed/{len(vendor.requests)}.wav")
        if not (reply := getattr(vendor, vendor.name)(re.findall("[^/]+", address.path), query)):
            return self.answer(404, b"{}")
        vendor.replies.append(reply)
        return self.answer(200, json.dumps(reply[1]).encode())

    do_POST = do_GET

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
