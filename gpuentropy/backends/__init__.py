"""Where measures run: the dispatch layer and the counters."""
