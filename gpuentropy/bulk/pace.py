"""How long a job waits for its small files, and what follows from that for the rest of them."""

import time

TRIAL_SECONDS = 0.1  # of waiting, before the rest is estimated from it
FULL_LOAD = 0.8  # of the cores; processes would add more work than the rest could take
BYTE_SECONDS = 3e-10  # that a byte takes to come from another process
PROCESS_SECONDS = 0.4  # of waiting, to repay starting one
MOST_PROCESSES = 16
GROUP_SECONDS, GROUP_BYTES = 0.02, 2**21  # at most, of the files that are handed over at once


class Pace:
    def __init__(self, job_bytes: int, cores: int) -> None:
        self._job_bytes, self._cores = job_bytes, cores
        self._began, self._used_before = time.perf_counter(), time.process_time()
        self._bytes, self._waited = 0, 0.0

    def note(self, size: int, waited: float) -> None:
        self._bytes += size
        self._waited += waited

    @property
    def group_bytes(self) -> int:
        """At first none, since a small file may be slow."""
        return min(int(self._bytes * GROUP_SECONDS / max(self._waited, 1e-9)), GROUP_BYTES)

    def processes_repaid(self) -> int:
        if self._waited < TRIAL_SECONDS:
            return 0
        busy_cores = (time.process_time() - self._used_before) / (time.perf_counter() - self._began)
        waiting = (self._waited / self._bytes - BYTE_SECONDS) * (self._job_bytes - self._bytes)
        saved = max(waiting, 0) * max(1 - busy_cores / (FULL_LOAD * self._cores), 0)
        return min(int(saved / PROCESS_SECONDS), self._cores, MOST_PROCESSES)
