"""Files of calls, verdicts and labels, for the `ingest` command and the upload page."""
