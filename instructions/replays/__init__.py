"""Plays recorded turns again under two prompts, and compares them. No Django import."""
