"""Sixty simulated days of three agents, sent through the real ingest, draw and jobs."""
