"""Sources of examples, and the files they become."""
