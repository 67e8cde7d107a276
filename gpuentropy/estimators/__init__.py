"""scikit-learn estimators: entropy features, and the models that the two papers fit to them."""

from ..public import publish
from .entropy_features import EntropyFeatures
from .neighborhood_embedding import NeighborhoodPreservingEmbedding
from .out_of_bag import OutOfBagSelector
from .prototype_classifier import HierarchicalPrototypeClassifier
from .undefined import UndefinedFeatureWarning
from .weighted_rcmse import WeightedRCMSE

__all__ = [
    "EntropyFeatures",
    "HierarchicalPrototypeClassifier",
    "NeighborhoodPreservingEmbedding",
    "OutOfBagSelector",
    "UndefinedFeatureWarning",
    "WeightedRCMSE",
]

publish(__name__)
