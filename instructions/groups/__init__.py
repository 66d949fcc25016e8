"""From hallucinations to groups with one cause. Nothing here imports Django."""
