"""scikit-learn estimators: entropy features, and the models that the two papers fit to them."""

from .entropy_features import EntropyFeatures
from .neighborhood_embedding import NeighborhoodPreservingEmbedding
from .prototype_classifier import HierarchicalPrototypeClassifier
from .undefined import UndefinedFeatureWarning

__all__ = [
    "EntropyFeatures",
    "HierarchicalPrototypeClassifier",
    "NeighborhoodPreservingEmbedding",
    "UndefinedFeatureWarning",
]
