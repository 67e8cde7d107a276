"""A compressor throttled into stall, and the samples that the compressor paper cuts from it."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from ..core.checks import positive
from .noise import Seed

STAGES = ("normal", "inception", "stall")
SAMPLES_A_REVOLUTION = 20
REVOLUTIONS = 3000
DISTURBANCE = 1e-5  # SD at each point; an undisturbed flow stays symmetric and never stalls
STALL_SPREAD = 0.05  # the SD of the flow round the annulus at which stall begins


@dataclass(frozen=True, eq=False)
class CompressorRun:
    """One run. Each field has a value for each sample.

    Attributes
    ----------
    time
        In revolutions of the rotor.
    flow
        The flow coefficient at one point of the annulus.
    measured
        `flow` plus sensor noise: what a detector that runs live would see.
    signal
        `measured` less its trend, as the paper prepares it. The trend looks 25 revolutions ahead.
    stage
        "normal", "inception" or "stall".
    """

    time: np.ndarray
    flow: np.ndarray
    measured: np.ndarray
    signal: np.ndarray
    stage: np.ndarray

    @property
    def inception_time(self) -> float:
        """The revolution at which the flow passes the peak of its characteristic, or NaN."""
        return self._start_of("inception")

    @property
    def stall_time(self) -> float:
        """The revolution at which stall begins, or NaN."""
        return self._start_of("stall")

    def _start_of(self, stage: str) -> float:
        return float(next(iter(self.time[self.stage == stage]), math.nan))

    def samples(self) -> tuple[list[np.ndarray], np.ndarray]:
        """The paper's 24 stretches of `signal`, and their stages.

        Four are the first 500, 1000, 1500 and 2000 revolutions. Twenty are the first 40 to 85
        revolutions of inception; none reaches into stall.
        """
        lengths = {"normal": np.linspace(500, 2000, 4), "inception": np.linspace(40, 85, 20)}
        recordings, labels = [], []
        for stage, revolutions in lengths.items():
            signal = self.signal[self.stage == stage]
            recordings += [signal[: round(count * SAMPLES_A_REVOLUTION)] for count in revolutions]
            labels += [stage] * len(revolutions)
        return recordings, np.array(labels)


def simulate_compressor(
    *, seed: Seed = None, noise: float = 0.4, close_until: float = REVOLUTIONS
) -> CompressorRun:
    """Close the throttle of the Mansoux model over 3000 revolutions, sampled 20 times in each.

    `noise` is the sensor noise's SD, as a multiple of the largest detrended flow in the first
    500 revolutions. A seed gives the same flow at any `noise`. The throttle stops closing at the
    revolution `close_until`; if that is well before inception, the run stays healthy.

    >>> run = simulate_compressor(seed=0)
    >>> run.signal.shape, round(run.inception_time), 2900 < run.stall_time < 2917
    ((60000,), 2823, True)
    """
    from . import mansoux  # loads Numba

    if isinstance(noise, bool) or not isinstance(noise, Real):
        raise TypeError(f"noise must be a number, such as the paper's 0.4, not {noise!r}")
    if not 0 <= noise < math.inf:
        raise ValueError(f"noise must be finite and at least 0, not {noise}")

    random = np.random.default_rng(seed)
    time = np.arange(REVOLUTIONS * SAMPLES_A_REVOLUTION) / SAMPLES_A_REVOLUTION
    closing = np.minimum(time, positive("close_until", close_until))
    throttle = 7 + 2.41 * closing / 2909  # the paper's K_T is 9.41 when it stalls, at 2909
    disturbance = random.normal(0, DISTURBANCE, (len(time), mansoux.POINTS))
    flows = mansoux.simulate(throttle, disturbance, 1 / SAMPLES_A_REVOLUTION)

    inception = _first(throttle >= mansoux.PEAK_THROTTLE)
    stall = _first(flows.std(axis=1) > STALL_SPREAD)
    stage = np.repeat(STAGES, np.diff([0, inception, stall, len(time)]))

    flow = flows[:, 0].copy()
    trend = _trend(flow, stall)
    amplitude = np.abs(flow - trend)[: 500 * SAMPLES_A_REVOLUTION].max()
    measured = flow + noise * amplitude * random.standard_normal(len(flow))
    return CompressorRun(time, flow, measured, measured - trend, stage)


def _first(has_begun: np.ndarray) -> int:
    """The sample at which a stage begins, or the run's length if it never does."""
    return int(np.argmax(np.append(has_begun, True)))


def _trend(flow: np.ndarray, stall: int) -> np.ndarray:
    """A Savitzky-Golay trend, held level from stall on so that stall cannot leak backwards."""
    from scipy.signal import savgol_filter

    return np.pad(savgol_filter(flow[:stall], 1001, 2), (0, len(flow) - stall), mode="edge")
