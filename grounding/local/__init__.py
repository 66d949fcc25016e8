"""The `local` detector: on a CPU, with no key."""

from grounding.local.detector import LocalDetector

__all__ = ["LocalDetector"]
