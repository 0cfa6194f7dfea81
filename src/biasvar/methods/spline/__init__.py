"""The smoothing spline in linear time."""
