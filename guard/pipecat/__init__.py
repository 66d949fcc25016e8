"""The guard inside Pipecat. It needs the extra `pipecat`."""

from guard.pipecat.processor import GuardProcessor

__all__ = ["GuardProcessor"]
