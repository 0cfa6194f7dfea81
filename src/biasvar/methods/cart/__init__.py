"""Classification and regression trees: the one grower behind `tree`, `forest` and `boosting`."""
