"""The real Gemini CLI, OpenCode, Copilot CLI and Qwen Code, in the scratch HOME, with a made-up key."""

import json
import platform
import uuid
from pathlib import Path

from support.model_server import Handler, ModelServer, new_id
from support.real_hosts import Host, installed

SNAPSHOT = "<state_snapshot>SCRIPTED SUMMARY</state_snapshot>"


class GeminiHandler(Handler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        if ":countTokens" in self.path:
            return self.reply(200, json.dumps({"totalTokens": len(raw) // 4}))
        step = self.server.answer(self.path, {}, json.loads(raw or "{}"))
        parts = [{"text": step["text"]}] if "text" in step else []
        if "tool" in step:
            parts.append({"functionCall": {"id": new_id("call"), "name": step["tool"], "args": step.get("input", {})}})
        tokens = step.get("input_tokens", 1000)
        response = {
            "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": tokens, "candidatesTokenCount": 10, "totalTokenCount": tokens + 10},
        }
        if ":stream" in self.path:
            return self.reply(200, f"data: {json.dumps(response)}\n\n", "text/event-stream")
        return self.reply(200, json.dumps(response))


class GeminiModel(ModelServer):
    """Takes the same steps as ModelServer, over Gemini's generateContent."""

    def __init__(self):
        super().__init__(SNAPSHOT)
        self.RequestHandlerClass = GeminiHandler

    def answer(self, path, headers, body):
        if any(tool.get("functionDeclarations") for tool in body.get("tools", ())):
            body["messages"] = body.pop("contents")
            return super().answer("/messages", headers, body)
        is_compression = "<state_snapshot>" in json.dumps(body)
        self.requests.append({"kind": "compaction" if is_compression else "side", "body": body})
        return {"text": self.summary if is_compression else "ok"}


class Gemini(Host):
    def __init__(self, project, model):
        node = Path(installed("node/bin/node")).parent
        super().__init__(
            installed("gemini/node_modules/.bin/gemini"),
            project,
            PATH=f"{node}:/usr/bin:/bin",
            GEMINI_API_KEY="made-up",
            GOOGLE_GEMINI_BASE_URL=model.url,
            GEMINI_CLI_TRUST_WORKSPACE="true",
            GEMINI_CLI_NO_RELAUNCH="true",
            NO_BROWSER="true",
        )
        self.settings = Path.home() / ".gemini/settings.json"
        self.settings.parent.mkdir(exist_ok=True)
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "tools": {"allowed": ["run_shell_command", "invoke_agent"]},
        }
        self.settings.write_text(json.dumps(settings, indent=2))

    def run(self, prompt, session=None):
        """Returns the session's id. mnemark's tools are not allowed here: setup must have done that."""
        options = ["-m", "gemini-2.5-flash", "--approval-mode", "auto_edit", "--output-format", "json"]
        return json.loads(self.cli(*options, *["--resume", session] * bool(session), "-p", prompt))["session_id"]


class OpenCode(Host):
    """It speaks Anthropic's API to the model. Its summary requests offer no tools, so they are of the kind `side`."""

    def __init__(self, project, model):
        processor = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        quiet = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        super().__init__(
            installed(f"opencode/node_modules/opencode-{platform.system().lower()}-{processor}/bin/opencode"),
            project,
            PWD=str(project),
            npm_config_offline="true",
            **{f"OPENCODE_DISABLE_{name}": "1" for name in quiet},
        )
        self.settings = Path.home() / ".config/opencode/opencode.json"
        self.settings.parent.mkdir(parents=True, exist_ok=True)
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": "made-up"},
            "models": {"m": {"limit": {"context": 100_000, "output": 2000}}},
        }
        settings = {
            "$schema": "https://opencode.ai/config.json",
            "autoupdate": False,
            "share": "disabled",
            "snapshot": False,
            "model": "mock/m",
            "small_model": "mock/m",
            "enabled_providers": ["mock"],
            "provider": {"mock": provider},
        }
        self.settings.write_text(json.dumps(settings, indent=2))

    def run(self, prompt, session=None):
        """Returns the session's id."""
        output = self.cli("run", "--format", "json", *["--session", session] * bool(session), prompt)
        return json.loads(output.splitlines()[0])["sessionID"]


class Copilot(Host):
    """It speaks Anthropic's API to the model."""

    def __init__(self, project, model):
        provider = {"TYPE": "anthropic", "BASE_URL": model.url, "API_KEY": "made-up", "MAX_PROMPT_TOKENS": "100000"}
        super().__init__(
            installed("copilot/node_modules/.bin/copilot"),
            project,
            PATH=f"{Path(installed('node/bin/node')).parent}:/usr/bin:/bin",
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_MODEL="m",
            **{f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()},
        )

    def run(self, prompt, session=None):
        """Returns the session's id."""
        session = session or str(uuid.uuid4())
        self.cli("--allow-all-tools", "--silent", "--session-id", session, "-p", prompt)
        return session


class Qwen(Host):
    """It speaks Anthropic's API to the model."""

    def __init__(self, project, model):
        super().__init__(
            installed("qwen/node_modules/.bin/qwen"),
            project,
            PATH=f"{Path(installed('node/bin/node')).parent}:/usr/bin:/bin",
            ANTHROPIC_BASE_URL=model.url,
            ANTHROPIC_API_KEY="made-up",
            ANTHROPIC_MODEL="m",
        )
        self.settings = Path.home() / ".qwen/settings.json"
        self.settings.parent.mkdir(exist_ok=True)
        settings = {
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "anthropic"}},
            "memory": {"enableManagedAutoMemory": False},
            "tools": {"todoWrite": {"enabled": True}},
            "permissions": {"allow": ["run_shell_command", "agent"]},
        }
        self.settings.write_text(json.dumps(settings, indent=2))

    def run(self, prompt, session=None):
        """Returns the session's id. mnemark's tools are not allowed here: setup must have done that."""
        options = ["--approval-mode", "auto-edit", "--output-format", "json", *["--resume", session] * bool(session)]
        return json.loads(self.cli(*options, "-p", prompt))[-1]["session_id"]
