"""The knowledge base: versioned documents, and the passages that reviewers and detectors see."""
