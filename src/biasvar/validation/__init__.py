"""Cross-validation and selection, written once on top of any path."""
