"""scikit-learn estimators: entropy features, and the models that the two papers fit to them."""

from .undefined import UndefinedFeatureWarning

__all__ = [
    "UndefinedFeatureWarning",
]
