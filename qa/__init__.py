"""Queues, review, each turn's final final_label, and true rates."""
