"""Alerts: the rules, opening and clearing, and telling people."""
