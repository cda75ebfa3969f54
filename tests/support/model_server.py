"""A scripted stand-in for the model behind Claude Code and Codex (stdlib only).

It listens on 127.0.0.1, speaks the Anthropic Messages API (POST /v1/messages) and
the OpenAI Responses API (POST /v1/responses), and records every request.

In a test:

    with ModelServer() as model:
        model.script({"tool": "Bash", "input": {"command": "ls"}}, {"text": "done"})
        ...  # run the host with its base URL set to model.url (Codex: model.url + "/v1")
        assert "my injected text" in json.dumps(model.turns()[-1])

Each model turn consumes the first step that applies; with none left it says "ok".
A step is a dict with any of:

    text          the assistant's text
    tool, input   a tool call; a str input makes a Codex free-form call (apply_patch)
    namespace     the Codex tool namespace, e.g. "mcp__probe"
    item          a raw Responses output item, for anything else
    input_tokens  the usage to report (default 1000); a large one forces auto-compaction
    when          use this step only if the request's conversation contains this text
    status, error answer with this HTTP status and error message instead
    delay         seconds to wait before answering

Compaction requests get `summary` and consume no step; nor do side calls such as
session titles. Codex's server-side compaction gets an opaque `compaction` item.
"""

import json
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMPACTION_MARKERS = ("create a detailed summary of", "CONTEXT CHECKPOINT COMPACTION", "produce the <state_snapshot>")


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def conversation(body):
    return body.get("messages") or body.get("input") or []


def is_remote_compaction(body):
    return any(item.get("type") == "compaction_trigger" for item in conversation(body))


def classify(path, body):
    """Name a request: 'turn', 'compaction', 'side' or 'other' (not a model call)."""
    if not path.endswith(("/messages", "/responses")):
        return "other"
    items = conversation(body)
    if is_remote_compaction(body):
        return "compaction"
    last_user = next((m for m in reversed(items) if m.get("role") == "user"), {})
    if any(marker in json.dumps(last_user) for marker in COMPACTION_MARKERS):
        return "compaction"
    has_tools = body.get("tools") or any(m.get("tools") for m in items)
    wants_json = "format" in body.get("text", {})
    return "turn" if has_tools and not wants_json else "side"


def anthropic_message(step, model):
    content = [{"type": "text", "text": step["text"]}] if "text" in step else []
    if "tool" in step:
        content.append(
            {"type": "tool_use", "id": new_id("toolu"), "name": step["tool"], "input": step.get("input", {})}
        )
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_sequence": None,
        "stop_reason": "tool_use" if "tool" in step else "end_turn",
        "usage": {
            "input_tokens": step.get("input_tokens", 1000),
            "output_tokens": 10,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
        },
    }


def anthropic_events(message):
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "usage": message["usage"],
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
    }
    yield {"type": "message_stop"}


def openai_items(step):
    if "text" in step:
        yield {
            "type": "message",
            "id": new_id("msg"),
            "role": "assistant",
            "content": [{"type": "output_text", "text": step["text"]}],
        }
    if "tool" in step:
        call = {"call_id": new_id("call"), "name": step["tool"]}
        if "namespace" in step:
            call["namespace"] = step["namespace"]
        value = step.get("input", {})
        if isinstance(value, str):
            yield {"type": "custom_tool_call", **call, "input": value}
        else:
            yield {"type": "function_call", **call, "arguments": json.dumps(value)}
    if "item" in step:
        yield step["item"]


def openai_events(step):
    response_id, tokens = new_id("resp"), step.get("input_tokens", 1000)
    yield {"type": "response.created", "response": {"id": response_id}}
    for index, item in enumerate(openai_items(step)):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    yield {"type": "response.completed", "response": {"id": response_id, "usage": usage}}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, status, text, content_type="application/json"):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def stream(self, events):
        text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        self.reply(200, text, "text/event-stream")

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        path, body = self.path.split("?")[0], json.loads(raw or "{}")
        step = self.server.answer(path, dict(self.headers), body)
        time.sleep(step.get("delay", 0))
        if "status" in step:
            error = {"type": "invalid_request_error", "message": step.get("error", "scripted")}
            self.reply(step["status"], json.dumps({"type": "error", "error": error}))
        elif path.endswith("/count_tokens"):
            self.reply(200, json.dumps({"input_tokens": len(raw) // 4}))
        elif path.endswith("/messages"):
            message = anthropic_message(step, body.get("model"))
            if body.get("stream"):
                self.stream(anthropic_events(message))
            else:
                self.reply(200, json.dumps(message))
        elif path.endswith("/responses"):
            self.stream(openai_events(step))
        else:
            self.reply(404, "{}")

    do_GET = do_HEAD = do_POST


class ModelServer(ThreadingHTTPServer):
    def __init__(self, summary="<summary>SCRIPTED SUMMARY</summary>"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.summary = summary
        self.steps, self.requests, self.lock = [], [], threading.Lock()

    def script(self, *steps):
        """Replace the remaining steps."""
        self.steps = list(steps)

    def turns(self, kind="turn"):
        """The recorded request bodies of one kind, oldest first."""
        return [r["body"] for r in self.requests if r["kind"] == kind]

    def answer(self, path, headers, body):
        kind = classify(path, body)
        headers = {k: v for k, v in headers.items() if k.lower() not in ("authorization", "x-api-key")}
        record = {"kind": kind, "path": path, "headers": headers, "body": body}
        with self.lock:
            self.requests.append(record)
            if is_remote_compaction(body):
                return {"item": {"type": "compaction", "encrypted_content": "OPAQUE"}}
            if kind == "compaction":
                return {"text": self.summary}
            if kind == "turn":
                seen = json.dumps(conversation(body), ensure_ascii=False)
                for index, step in enumerate(self.steps):
                    if step.get("when", "") in seen:
                        return self.steps.pop(index)
        return {"text": "ok"}

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # a host may hang up early
            super().handle_error(request, client_address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exc):
        self.shutdown()
        self.server_close()
