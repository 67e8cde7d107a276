"""Ways to turn a vector of samples into a pattern."""
