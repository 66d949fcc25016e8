"""Background work as database rows, and the audit log."""
