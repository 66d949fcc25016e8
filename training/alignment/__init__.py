"""`misspoke align`: a better LLM judge, made from the reviews."""
