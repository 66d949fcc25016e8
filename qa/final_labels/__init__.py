"""What the labels of one turn come to."""
