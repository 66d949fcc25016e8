"""Text in, judgement out. Nothing here imports Django."""

from grounding.loading import load_detector

__all__ = ["load_detector"]
