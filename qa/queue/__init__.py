"""Which turns are reviewed, in which order, and by whom."""
