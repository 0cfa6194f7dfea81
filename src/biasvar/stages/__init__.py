"""The steps from a study to its tables, each a pure function that the workflow wraps."""
