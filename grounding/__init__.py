"""Text in, judgement out. Nothing here imports Django."""
