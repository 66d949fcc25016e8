"""The ways in which asking a model fails. No message quotes a call or a reply."""


class LlmError(Exception):
    pass


class NotConfigured(LlmError):
    """The environment names no server or no model, or a setting is unreadable."""


class BudgetSpent(LlmError):
    """The request was not sent, because it could have gone over the token budget."""


class ServerFailed(LlmError):
    """The server is unreachable, overloaded or refuses us. Other requests would fail too."""


class BadReply(LlmError):
    """This one request got no usable answer."""
