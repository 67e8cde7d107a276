"""Signals to try the measures on."""

from .compressor import CompressorRun, simulate_compressor
from .noise import pink_noise, white_noise

__all__ = ["CompressorRun", "pink_noise", "simulate_compressor", "white_noise"]
