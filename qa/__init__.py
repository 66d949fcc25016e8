"""Queues, review, each turn's final judgement, and true rates."""
