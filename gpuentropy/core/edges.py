"""Every way in which a measure's arithmetic jumps, and the slope that replaces it for gradients."""

from dataclasses import dataclass

from .arrays import Array, namespace
from .relaxation import FAR, sharpness, soft_above, soft_within, steepness_of_match


@dataclass(frozen=True)
class Edges:
    """With no temperature they are sharp. With one, each is a sigmoid, which tends to the jump."""

    temperature: Array | None = None

    def within(self, distance: Array, tolerance: Array) -> Array:
        """distance <= tolerance, blurred by a share of the tolerance."""
        if self.temperature is None:
            return distance <= tolerance
        return soft_within(distance, *self.blur_of_match(tolerance))

    def above(self, value: Array, cut: Array, sigma: Array, *, or_at: bool = False) -> Array:
        """1 if value > cut and 0 if not, blurred by a share of σ."""
        if self.temperature is None:
            is_above = value >= cut if or_at else value > cut
            return namespace(is_above).where(is_above, 1, 0)
        steepness = self.steepness(sigma)
        # Either side may be a threshold, and so infinite.
        return soft_above(namespace(steepness).clip(value, -FAR, FAR), cut, steepness)

    def level(self, position: Array, count: Array) -> Array:
        """floor(position), held in 0 to count − 1, blurred by a share of one level."""
        xp = namespace(position)
        if self.temperature is None:
            return xp.clip(xp.floor(position), 0, count - 1)
        edge = xp.clip(xp.round(position), 1, count - 1)
        beyond, slope = xp.clip(position - edge, -0.5, 0.5), 0.5 / self.temperature
        return edge - 0.5 + 0.5 * xp.tanh(beyond * slope) / xp.tanh(0.5 * slope)

    def blur_of_match(self, tolerance: Array) -> list[Array]:
        """The last two arguments of `soft_within`."""
        temperature: Array = self.temperature
        return [steepness_of_match(tolerance, temperature), 1 / temperature]

    def steepness(self, sigma: Array) -> Array:
        """0 for a constant series, which has no gradient."""
        blur = self.temperature * sigma
        return namespace(blur).where(blur > 0, sharpness(blur), 0)


SHARP = Edges()
