"""Datasets from reviewed calls, training on them, and promotion on evidence."""
