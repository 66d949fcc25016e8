"""Runs our own detectors on stored calls, and keeps the LLM's cache and usage."""
