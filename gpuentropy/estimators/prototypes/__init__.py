"""The trees of `HierarchicalPrototypeClassifier`: growing them, and searching them in two ways."""
