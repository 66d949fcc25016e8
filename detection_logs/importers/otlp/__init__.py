"""OTLP/HTTP with the GenAI semantic conventions."""
