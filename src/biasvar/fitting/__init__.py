"""A method bound to training sets: all that metrics and error estimators may ask of a model."""
