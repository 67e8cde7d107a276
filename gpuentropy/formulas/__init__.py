"""Ways to turn counts into a value."""
