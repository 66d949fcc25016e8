"""The audit's language work: articles in, findings out, with no Django import."""
