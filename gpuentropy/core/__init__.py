"""From a call to a job for a backend. Nothing here imports a backend, or knows of a measure."""
