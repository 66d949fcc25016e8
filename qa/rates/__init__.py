"""True rates, from the counts and the reviewed turns."""
