"""Ways to make the coarse series of a scale."""
