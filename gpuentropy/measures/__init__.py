"""The measures, a family in each file."""
