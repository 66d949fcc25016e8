"""Recurring hallucinations become prompt rewrites, tested before anyone ships them."""
