"""Signals to try the measures on."""

from ..public import publish
from .compressor import CompressorRun, simulate_compressor
from .cwru import load_cwru
from .noise import pink_noise, white_noise

__all__ = ["CompressorRun", "load_cwru", "pink_noise", "simulate_compressor", "white_noise"]

publish(__name__)
