"""A scripted Anthropic Messages and OpenAI Chat Completions endpoint on loopback, for the optional model.

A step is the answer (JSON data, text, or a function of the records sent), or the name of a fault:
cut, error-event, length, drip, no-usage, redirect or rejected. With no step left it finds nothing.
A list is sent as it is, as the choices of an OpenAI stream.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mnemark.store.config_file import update
from mnemark.store.home import Home
from support.model_server import anthropic_events, anthropic_message

KEY = "made-up-" + "key-for-tests"
NOTHING = {"notes": [], "findings": [], "summaries": []}
TOKENS = 1010


class OptionalModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps, self.requests = [], []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def configure(self, provider="openai", **settings):
        values = {"provider": provider, "model": "scripted", "base_url": self.url, **settings}
        update(Home.locate(), {f"llm.{key}": value for key, value in values.items()})

    def records(self, request=-1):
        data = self.requests[request]["body"]["messages"][-1]["content"]
        return [json.loads(line) for line in data.splitlines() if line.startswith("{")]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {k.lower(): v for k, v in self.headers.items()}
        server.requests.append({"path": self.path, "headers": headers, "body": body})
        step = server.steps.pop(0) if server.steps else NOTHING
        step = step(server.records()) if callable(step) else step
        self.send_response({"rejected": 401, "redirect": 307}.get(str(step), 200))
        self.send_header("content-type", "text/event-stream")
        self.send_header("location", server.url + "/elsewhere")
        self.end_headers()
        try:
            if step in ("rejected", "redirect"):
                self.wfile.write(json.dumps({"error": {"message": f"Wrong key: {KEY}"}}).encode())
            elif step == "drip":
                while not server.closing.wait(0.05):
                    self.wfile.write(b": still here\n\n")
            else:
                self._stream(step)
        except ConnectionError:
            pass

    def _stream(self, step):
        is_fault = step in ("cut", "error-event", "length", "no-usage")
        text = step if isinstance(step, str) and not is_fault else json.dumps(NOTHING if is_fault else step)
        is_anthropic = self.path.endswith("/messages")
        events = _anthropic(text, step) if is_anthropic else _openai(text, step)
        if isinstance(step, list):
            events = [{"choices": [choice]} for choice in step]
        if step in ("cut", "error-event"):
            events = events[:-2]  # the text is whole, and would read as a clean scan
        if step == "error-event":
            events.append({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
        for event in events:
            name = f"event: {event['type']}\n" if is_anthropic else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if not is_anthropic and step != "cut":
            self.wfile.write(b"data: [DONE]\n\n")


def _anthropic(text, step):
    message = anthropic_message({"text": text}, "scripted")
    message |= {"length": {"stop_reason": "max_tokens"}, "no-usage": {"usage": {}}}.get(str(step), {})
    return list(anthropic_events(message))


def _openai(text, step):
    parts = [{"choices": [{"index": 0, "delta": {"content": part}}]} for part in (text[:5], text[5:])]
    ending = {"choices": [{"index": 0, "delta": {}, "finish_reason": "length" if step == "length" else "stop"}]}
    usage = None if step == "no-usage" else {"prompt_tokens": 1000, "completion_tokens": 10}
    return [*parts, ending, {"choices": [], "usage": usage}]
