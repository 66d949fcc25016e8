"""The people who label: how well they do, and what a lead can do about it."""
