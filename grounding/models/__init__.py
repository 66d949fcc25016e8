"""Pretrained models: embeddings and NLI. Each loads only when it is asked for."""
