"""Fetches calls from a platform's API. One module for each vendor; `history` drives them."""
