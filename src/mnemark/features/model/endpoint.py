"""Which model to ask, and with what key. Both come from what the user configured, and from nowhere else."""

import os
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import urlsplit

from mnemark.core.errors import Refused
from mnemark.store.config import Config

UNAVAILABLE = "model-unavailable"
OWN_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
# Given no key at all, an SDK would go looking for one.
_NO_KEY = "no-key"


def is_configured(config: Config) -> bool:
    return bool(config.llm.provider != "none")


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    url: str
    key: str = field(repr=False)
    answer_tokens: int

    @classmethod
    def of(cls, config: Config) -> "Endpoint":
        """Raises Refused, saying what is missing."""
        provider, model = config.llm.provider, config.llm.model.strip()
        url, variable = config.llm.base_url.strip(), config.llm.key_variable.strip()
        if not is_configured(config):
            advice = "Set llm.provider and llm.model with `mnemark config set`."
            raise Refused(UNAVAILABLE, f"No model is configured, and none is used by default. {advice}")
        if not model:
            raise Refused(UNAVAILABLE, "No model is named. Run `mnemark config set llm.model NAME`.")
        if url and not _host_of(url):
            raise Refused(UNAVAILABLE, "llm.base_url must be an http or https URL, such as http://localhost:11434/v1.")
        if not variable.isidentifier():
            raise Refused(UNAVAILABLE, "llm.key_variable must be the name of an environment variable, not the key.")
        key = os.environ.get(variable, "").strip()
        if not key and not url:
            raise Refused(UNAVAILABLE, f"${variable} is not set. Put the key in it; no other key or login is used.")
        if not (key.isascii() and key.isprintable()):
            raise Refused(UNAVAILABLE, f"${variable} holds characters that no key has. Set it again.")
        if find_spec(provider) is None:
            raise Refused(
                UNAVAILABLE, f'The {provider} package is missing. In the clone: uv tool install --reinstall ".[llm]"'
            )
        if provider == "anthropic":
            url = url.rstrip("/").removesuffix("/v1")  # its SDK adds that, where OpenAI's expects it
        return cls(provider, model, url or OWN_URLS[provider], key or _NO_KEY, config.llm.answer_tokens)

    @property
    def is_openais(self) -> bool:
        """Whether OpenAI's own API answers there, in any region or on Azure."""
        return f".{_host_of(self.url)}".endswith((".api.openai.com", ".openai.azure.com"))

    @property
    def is_local(self) -> bool:
        return _host_of(self.url) in ("localhost", "127.0.0.1", "::1")


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        return (parts.hostname or "") if parts.scheme in ("http", "https") and parts.port != 0 else ""
    except ValueError:
        return ""
