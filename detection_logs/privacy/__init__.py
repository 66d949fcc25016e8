"""Erasing calls on request, and when their retention period ends."""
