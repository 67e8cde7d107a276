"""The decorator that makes a measure of a function from options to a recipe, and the registry."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial, update_wrapper
from typing import Any, overload

import numpy as np

from .arrays import Array
from .checks import one_of
from .help import INPUTS, OPTIONS, documented, signature_of
from .plan import Plan
from .recipe import Combined, Recipe, side_by_side
from .scales import Scales

MakesRecipe = Callable[..., Recipe | Combined]

COMMON = {
    each.name: each
    for each in (
        inspect.Parameter(
            "nan_policy", inspect.Parameter.KEYWORD_ONLY, default="propagate", annotation=str
        ),
        inspect.Parameter("axis", inspect.Parameter.KEYWORD_ONLY, default=-1, annotation=int | str),
    )
}
MOST_STRETCHED = 10_000
TAKES = ("series", "pair", "channels", "image")
IMMUTABLE = frozenset({bool, int, float, str, type(None), range, np.int64, np.float64})


@dataclass(frozen=True, eq=False)
class Measure:
    """What is known of a measure. Callers meet only its `function`."""

    name: str
    function: Callable[..., Array]
    make_recipe: MakesRecipe
    options: Mapping[str, inspect.Parameter]
    meanings: Mapping[str, str]  # of the options
    takes: str  # one of TAKES
    raw: bool  # whether it gives counts, which are not features and have no gradient

    @property
    def takes_scales(self) -> bool:
        """Whether `multiscale` can be applied to it."""
        return not self.raw and "scales" not in self.options

    @property
    def is_built_in(self) -> bool:
        return self.make_recipe.__module__.startswith("gpuentropy.")

    def plan(self, options: Mapping[str, Any], scales: Scales | None = None) -> Plan:
        """It is kept for the next call, unless an option is an array or could change."""
        if IMMUTABLE.issuperset(map(type, options.values())):
            return _kept_plan(self, scales, **options)
        return _new_plan(self, scales, **options)


MEASURES: dict[str, Measure] = {}


def _new_plan(known: Measure, scales: Scales | None, /, **options: Any) -> Plan:
    if scales and known.takes == "pair":
        scales = scales.for_a_pair()
    if scales and known.takes == "image":
        scales = scales.for_an_image(overlap=options.pop("overlap", False))
    if unknown := options.keys() - known.options.keys():
        raise TypeError(f"{known.name}() got an unexpected keyword argument {unknown.pop()!r}")
    nan_policy, axis = (options.pop(name, each.default) for name, each in COMMON.items())
    recipe = known.make_recipe(**options)
    if not isinstance(recipe, Recipe | Combined):
        raise TypeError(f"{known.name} must return a Recipe, not a {type(recipe).__name__}")
    if scales and getattr(scales.coarse, "stretch", False) and "delay" in known.options:
        recipe = _stretched(known, scales, options)
    elif scales:
        recipe = recipe.at(scales)
    return Plan(recipe, nan_policy, axis, known.takes)


def _stretched(known: Measure, scales: Scales, options: Mapping[str, Any]) -> Combined:
    """A recipe for each scale, with the delay multiplied by it."""
    if scales.scales[MOST_STRETCHED:]:
        raise ValueError(f"with stretch, there may be up to {MOST_STRETCHED:,} scales")
    delay = np.asarray(options.get("delay", known.options["delay"].default))
    recipes = [
        known.make_recipe(**{**options, "delay": (delay * scale).tolist()}).at(
            scales._replace(scales=(scale,))
        )
        for scale in scales.scales
    ]
    return side_by_side(recipes, scales)


_kept_plan = lru_cache(maxsize=256, typed=True)(_new_plan)


@overload
def measure(make_recipe: MakesRecipe, /) -> Callable[..., Array]: ...
@overload
def measure(
    *,
    takes: str = ...,
    options: Mapping[str, str] = ...,
    extends: Callable | None = ...,
    fixes: Collection[str] = ...,
    raw: bool = ...,
) -> Callable[[MakesRecipe], Callable[..., Array]]: ...
def measure(
    make_recipe: MakesRecipe | None = None,
    /,
    *,
    takes: str = "series",
    options: Mapping[str, str] = {},
    extends: Callable | None = None,
    fixes: Collection[str] = (),
    raw: bool = False,
) -> Any:
    """Make a measure of a function that takes options as keywords and returns a `Recipe`.

    The measure takes `x` first, and `nan_policy` and `axis` too. Under the function's name, it is
    also a feature for `extract` and `EntropyFeatures`, in place of any that had the name.

    Parameters
    ----------
    takes
        "series" for x, "pair" for x and y, or "channels" for x as (..., channel, time).
    options
        What the options mean, for `help`. The usual ones, such as `m`, are known already.
    extends, fixes
        A measure or a function whose options this one takes too, as `**options`, apart from those
        that it fixes.
    raw
        Whether it gives bare counts, which `multiscale`, `differentiable` and `extract` refuse.
    """
    if make_recipe is None:
        return partial(measure, takes=takes, options=options, extends=extends, fixes=fixes, raw=raw)
    name, parent = make_recipe.__name__, measure_of(extends)

    def of_one(x: Any, **given: Any) -> Array:
        return known.plan(given)(x)

    def of_two(x: Any, y: Any, **given: Any) -> Array:
        return known.plan(given)(x, y)

    inputs = ["x", "y"] if one_of("takes", takes, TAKES) == "pair" else ["x"]
    function: Any = update_wrapper(of_two if takes == "pair" else of_one, make_recipe)
    own, inherited = _keywords(make_recipe), _keywords(extends) if extends else {}
    taken = (*own, *fixes, *COMMON)
    keywords = (
        own
        | {k: p for k, p in inherited.items() if k not in taken and p.default is not p.empty}
        | COMMON
    )
    meanings = {**(parent.meanings if parent else OPTIONS), **INPUTS.get(takes, {}), **options}

    known = MEASURES[name] = Measure(name, function, make_recipe, keywords, meanings, takes, raw)
    function.measure, function.__signature__ = known, signature_of(inputs, keywords.values())
    function.__doc__ = documented(make_recipe, [*inputs, *keywords], meanings)
    return function


def _keywords(function: Callable) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.replace(kind=p.KEYWORD_ONLY) for p in parameters if p.kind != p.VAR_KEYWORD}


def measure_of(function: Any) -> Measure | None:
    """A wrapper may have copied a measure's attributes, but it is not that measure."""
    known = getattr(function, "measure", None)
    return known if isinstance(known, Measure) and known.function is function else None


def recipe_of(function: Any, /, **options: Any) -> Any:
    """A measure's recipe, for another measure to build on."""
    return function.measure.make_recipe(**options)
