"""From reviewed turns to a frozen dataset."""
