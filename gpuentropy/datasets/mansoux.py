"""The Mansoux model of an axial compressor, at points round its annulus.

    E dφ/dξ = −Aφ + ψc(φ) − ψp + f
    dψp/dξ  = (mean(φ) − √(2ψp / K_T)) / (4 l_c B²)

φ is the flow at each point, ψp the plenum pressure, K_T the throttle, f a disturbance, and ξ time
in radians of the rotor. The compressor paper gives neither the matrices nor the constants, so
these are our choice.
"""

import numpy as np
from numba.extending import register_jitable
from scipy.optimize import brentq

from ..kernels.cpu.compiler import inlined, kernel

HARMONICS = 8
POINTS = 2 * HARMONICS + 1
DUCT_LENGTH = 6.66  # l_c
GREITZER_B = 0.1
OUTER_INERTIA = 1.75  # m, of the ducts
BLADE_INERTIA = 1.29  # μ, of all blade rows
ROTOR_INERTIA = 0.68  # λ

PEAK_THROTTLE = 9.3387  # the K_T whose equilibrium is at the peak of ψc
STEPS_A_SAMPLE = 4


def simulate(throttle: np.ndarray, disturbance: np.ndarray, interval: float) -> np.ndarray:
    """φ as (sample, point), from the equilibrium of the first throttle setting on.

    `throttle` is (sample,) and `disturbance` (sample, point). Each is held for one `interval`,
    which is in revolutions.
    """
    flow = brentq(lambda flow: characteristic(flow) - throttle[0] * flow**2 / 2, 0.4, 0.7)
    state = np.append(np.full(POINTS, flow), characteristic(flow))
    inertia, rotation = matrices()
    inverse = np.linalg.inv(inertia)
    response = np.ascontiguousarray(np.hstack([inverse, -inverse @ rotation]).T)
    flows = np.empty((len(throttle), POINTS))
    step = 2 * np.pi * interval / STEPS_A_SAMPLE
    _integrate(state, response, throttle, disturbance, step, flows)
    return flows


def matrices() -> tuple[np.ndarray, np.ndarray]:
    """E and A."""
    angles = 2 * np.pi * np.arange(POINTS) / POINTS
    n = np.arange(1, HARMONICS + 1)
    phases = np.subtract.outer(angles, angles)[..., None] * n
    inertia = (DUCT_LENGTH + 2 * np.cos(phases) @ (OUTER_INERTIA / n + BLADE_INERTIA)) / POINTS
    return inertia, -2 * ROTOR_INERTIA / POINTS * np.sin(phases) @ n


@register_jitable(forceinline=True)  # for Python and for kernels
def characteristic(flow: float) -> float:
    """ψc, the pressure rise at a steady flow: the paper's Eq. 8."""
    if flow < 0.1:
        return (12.117 * flow - 2.423) * flow + 0.221
    if flow <= 0.4:
        return ((-49.624 * flow + 39.509) * flow - 6.413) * flow + 0.395
    # The paper prints a cube here. Only with a square does it join the branch above.
    return (-10.0695 * flow + 9.430) * flow - 1.184


@inlined
def _rates(
    state: np.ndarray, response: np.ndarray, throttle: float, forcing: np.ndarray, out: np.ndarray
) -> None:
    """d/dξ of the state, which is φ followed by ψp. `response` stacks (E⁻¹)ᵀ on (−E⁻¹A)ᵀ."""
    pressure, total = state[POINTS], 0.0
    for i in range(POINTS):
        out[i] = 0.0
    for j in range(POINTS):
        flow = state[j]
        surplus = characteristic(flow) - pressure + forcing[j]
        total += flow
        for i in range(POINTS):
            out[i] += response[j, i] * surplus + response[POINTS + j, i] * flow
    outflow = np.sqrt(2 * pressure / throttle)
    out[POINTS] = (total / POINTS - outflow) / (4 * DUCT_LENGTH * GREITZER_B**2)


@kernel
def _integrate(
    start: np.ndarray,
    response: np.ndarray,
    throttle: np.ndarray,
    disturbance: np.ndarray,
    step: float,
    flows: np.ndarray,
) -> None:
    """Fill `flows` by the classical Runge-Kutta method."""
    state, rates = np.empty(POINTS + 1), np.empty(POINTS + 1)
    trial, change = np.empty(POINTS + 1), np.empty(POINTS + 1)
    for i in range(POINTS + 1):
        state[i] = start[i]
    for sample in range(len(flows)):
        for i in range(POINTS):
            flows[sample, i] = state[i]
        for _ in range(STEPS_A_SAMPLE):
            for i in range(POINTS + 1):
                trial[i], change[i] = state[i], 0.0
            for weight, reach in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0)):
                _rates(trial, response, throttle[sample], disturbance[sample], rates)
                for i in range(POINTS + 1):
                    change[i] += weight * step * rates[i]
                    trial[i] = state[i] + reach * step * rates[i]
            for i in range(POINTS + 1):
                state[i] += change[i]
