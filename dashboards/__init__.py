"""Read-only pages, their figures, and alerts."""
