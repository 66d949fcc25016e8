"""Patterns of hallucinations, and the prompt rewrites that answer them."""
