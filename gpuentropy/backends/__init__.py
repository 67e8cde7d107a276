"""Running a job on the arrays of one library."""
