"""The knowledge-base audit and its findings."""
