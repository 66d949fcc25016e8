"""Corrects hallucinations inside a live agent. Nothing here imports Django."""
