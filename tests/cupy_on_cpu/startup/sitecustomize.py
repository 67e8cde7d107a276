"""Python imports this as it starts, in every process below the script `run`."""

import cupy_on_cpu

cupy_on_cpu.install()
