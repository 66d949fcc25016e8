"""The client of any OpenAI-compatible server. The SDK is imported when one is first asked."""

from grounding.llm.budget import Budget
from grounding.llm.client import Client
from grounding.llm.errors import BadReply, BudgetSpent, LlmError, NotConfigured, ServerFailed
from grounding.llm.request import Message, Request, Step, ToolCall
from grounding.llm.server import Server
from grounding.llm.store import MemoryStore, Store, Usage

__all__ = [
    "BadReply",
    "Budget",
    "BudgetSpent",
    "Client",
    "LlmError",
    "MemoryStore",
    "Message",
    "NotConfigured",
    "Request",
    "Server",
    "ServerFailed",
    "Step",
    "Store",
    "ToolCall",
    "Usage",
]
