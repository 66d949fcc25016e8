"""The guard inside LiveKit Agents. It needs the extra: `pip install misspoke[livekit]`."""

from guard.livekit.agent import GuardedAgent

__all__ = ["GuardedAgent"]
