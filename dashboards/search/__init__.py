"""Finds agent turns by their words, flag, label, outcome and metadata."""
