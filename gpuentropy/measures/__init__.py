"""The measures. Each states its thresholds, what to count and its formula, for every backend."""
