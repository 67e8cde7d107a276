"""The things that a measure can count. Each has array code that runs on any backend."""
