"""Checks a sentence against the yes-or-no fields of the tool results, as `"refundable": false`."""
