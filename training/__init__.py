"""Datasets from reviews, training, and promotion on evidence."""
