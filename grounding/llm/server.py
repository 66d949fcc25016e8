"""Which server and model to ask, and how patiently."""

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from grounding.llm.errors import NotConfigured

OPENAI = "https://api.openai.com/v1"
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


@dataclass(frozen=True)
class Server:
    base_url: str
    model: str
    api_key: str = field(default="", repr=False)
    timeout: float = 120
    """Seconds for each attempt."""
    retries: int = 2
    concurrency: int = 4
    relays: bool = True
    """A server on loopback may be a gateway that passes text on, unless we are told otherwise."""
    reasoning_effort: str = ""
    thinking_tokens: int = 25_000
    """The room that a reasoning model gets beside its answer. This much is OpenAI's advice."""

    @classmethod
    def from_environment(cls) -> "Server":
        base_url, key = os.environ.get("OPENAI_BASE_URL", ""), os.environ.get("OPENAI_API_KEY", "")
        model = os.environ.get("MISSPOKE_LLM_MODEL", "")
        if not (model and (base_url or key)):
            raise NotConfigured(
                "No LLM is configured. Set MISSPOKE_LLM_MODEL, and OPENAI_API_KEY or, for another "
                "compatible server, OPENAI_BASE_URL."
            )
        if base_url and not base_url.startswith(("http://", "https://")):
            raise NotConfigured("OPENAI_BASE_URL should begin with http:// or https://.")
        effort = os.environ.get("MISSPOKE_LLM_REASONING_EFFORT", "").strip().lower()
        if effort and effort not in EFFORTS:
            raise NotConfigured(
                f"MISSPOKE_LLM_REASONING_EFFORT is {effort!r}. Use one of: {', '.join(EFFORTS)}."
            )
        return cls(
            base_url or OPENAI,
            model,
            key,
            timeout=whole_number("MISSPOKE_LLM_TIMEOUT", int(cls.timeout)),
            concurrency=whole_number("MISSPOKE_LLM_CONCURRENCY", cls.concurrency),
            relays=os.environ.get("MISSPOKE_LLM_RELAYS", "").lower() not in ("0", "false", "no"),
            reasoning_effort=effort,
            thinking_tokens=whole_number("MISSPOKE_LLM_THINKING_TOKENS", cls.thinking_tokens),
        )

    @property
    def on_loopback(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def needs_stand_ins(self) -> bool:
        return self.relays or not self.on_loopback


def whole_number(variable: str, default: int) -> int:
    value = os.environ.get(variable, "").strip() or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise NotConfigured(f"{variable} is {value!r}. It should be a whole number above 0.")
    return int(value)
