"""The release gate: a new prompt must not bring a known mistake back, or do new harm."""
