"""One streamed question to a model, through its official SDK."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from mnemark.features.model.endpoint import Endpoint
from mnemark.journal.reader import text_of
from mnemark.text.clipping import one_line
from mnemark.text.redact import redact

_ANSWER_CHARACTERS = 200_000
_NORMAL_ENDINGS = ("end_turn", "stop", "stop_sequence", "eos", "eos_token")  # compatible servers have their own words
_TOO_LATE = "The deadline (llm.deadline_seconds) passed before the model had answered"
_ENVIRONMENT_LOCK = threading.Lock()


@dataclass
class Answer:
    """`failure` says why there is no whole answer. `tokens` is None if the endpoint gave no full count."""

    text: str = ""
    tokens: int | None = None
    failure: str = ""
    has_ended: bool = False  # the endpoint worked, so a failure may lie with what it was given


def ask(endpoint: Endpoint, instructions: str, data: str, deadline: float) -> Answer:
    """Returns by `deadline`, on the monotonic clock. It never retries: each try would be paid for."""
    answers: list[Answer] = []
    client = _client(endpoint, deadline)
    stream = _from_anthropic if endpoint.provider == "anthropic" else _from_openai

    def work() -> None:
        try:
            with client:
                answers.append(stream(client, endpoint, instructions, data, deadline))
        except Exception as error:  # the SDKs let their transport's and their parsers' own errors through
            answers.append(_failed(endpoint, error))

    # A socket's timeout starts again with every byte, so only waiting from outside bounds the whole call.
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(max(0.0, deadline - time.monotonic()))
    return answers[0] if answers else Answer(failure=_TOO_LATE)


def _client(endpoint: Endpoint, deadline: float) -> Any:
    # A redirect would take the key along, and a proxy has no business with a model on this machine.
    transport: dict[str, Any] = {"follow_redirects": False, "trust_env": not endpoint.is_local}
    options: dict[str, Any] = {"api_key": endpoint.key, "base_url": endpoint.url, "max_retries": 0}
    options["timeout"] = max(0.0, deadline - time.monotonic()) + 1
    if endpoint.provider == "anthropic":
        import anthropic

        with _without_variables("ANTHROPIC_"):
            return anthropic.Anthropic(http_client=anthropic.DefaultHttpxClient(**transport), **options)
    import openai

    with _without_variables("OPENAI_"):
        return openai.OpenAI(http_client=openai.DefaultHttpxClient(**transport), **options)


@contextmanager
def _without_variables(prefix: str) -> Iterator[None]:
    """Even when given a key, the SDKs take headers and account ids from variables that were set for the host."""
    with _ENVIRONMENT_LOCK:
        hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(prefix)}
        try:
            yield
        finally:
            os.environ.update(hidden)


def _from_anthropic(client: Any, endpoint: Endpoint, instructions: str, data: str, deadline: float) -> Answer:
    text, ending, read, written, has_stopped = "", "", 0, 0, False
    messages = [{"role": "user", "content": data}]
    for event in client.messages.create(
        model=endpoint.model, system=instructions, messages=messages, max_tokens=endpoint.answer_tokens, stream=True
    ):
        if event.type == "message_start":
            read = _count(event.message, "input_tokens")
        elif event.type == "content_block_delta" and event.delta.type == "text_delta":
            text += event.delta.text
        elif event.type == "message_delta":
            ending, written = event.delta.stop_reason, _count(event, "output_tokens")
            read = max(read, _count(event, "input_tokens"))
        has_stopped = event.type == "message_stop"
        if failure := _overrun(text, deadline):
            return Answer(failure=failure)
    return _ended(text, ending if has_stopped else "", read, written)


def _from_openai(client: Any, endpoint: Endpoint, instructions: str, data: str, deadline: float) -> Answer:
    text, ending, read, written = "", "", 0, 0
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
    # OpenAI's newer models refuse the old name for the limit, and compatible servers may ignore the new one.
    limit = {"max_completion_tokens" if endpoint.is_openais else "max_tokens": endpoint.answer_tokens}
    for chunk in client.chat.completions.create(
        model=endpoint.model, messages=messages, stream=True, stream_options={"include_usage": True}, **limit
    ):
        for choice in (chunk.choices or [])[:1]:
            # Some compatible servers send content as a list of blocks.
            text += text_of(choice.delta and choice.delta.content)
            is_refused = ending == "refusal" or getattr(choice.delta, "refusal", None)
            ending = "refusal" if is_refused else choice.finish_reason or ending
        if chunk.usage:
            read, written = _count(chunk, "prompt_tokens"), _count(chunk, "completion_tokens")
        if failure := _overrun(text, deadline):
            return Answer(failure=failure)
    return _ended(text, ending, read, written)


def _count(holder: Any, name: str) -> int:
    count = getattr(getattr(holder, "usage", None), name, 0)
    return max(0, min(count, 10**9)) if isinstance(count, int) else 0


def _overrun(text: str, deadline: float) -> str:
    if len(text) > _ANSWER_CHARACTERS:
        return "The model's answer ran far past its limit"
    return _TOO_LATE if time.monotonic() > deadline else ""


def _ended(text: str, ending: str, read: int, written: int) -> Answer:
    if not ending:
        return Answer(failure="The model's stream broke off before its end")
    ending = one_line(str(ending).lower(), 40)
    failure = "" if ending in _NORMAL_ENDINGS else f"The model stopped early ({ending})"
    if ending in ("length", "max_tokens"):
        failure += "; raise llm.answer_tokens, which a model's reasoning also uses up"
    elif not failure and not text.strip():
        failure = "The model's answer was empty"
    return Answer(text, read + written if read and written else None, failure, has_ended=True)


def _failed(endpoint: Endpoint, error: Exception) -> Answer:
    detail = one_line(redact(str(error).replace(endpoint.key, "[redacted:key]")), 300).rstrip(".")
    if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout"):
        return Answer(tokens=0, failure=f"{endpoint.url} could not be reached; check llm.base_url and the network")
    if getattr(error, "status_code", 0) >= 300:  # turned away, so nothing was charged
        return Answer(tokens=0, failure=f"The endpoint turned the request down: {detail}")
    return Answer(failure=f"The model's stream failed: {detail or type(error).__name__}")
