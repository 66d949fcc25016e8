"""From a pattern to a tested edit of its prompt. Nothing here imports Django."""
