"""The model zoo. Importing it also registers the classes that `keras.models.load_model` needs."""

import zoo.startup  # noqa: F401  # isort: skip (it must precede the import of TensorFlow)
from zoo import models
from zoo.classifiers.builder import build_classifier
from zoo.classifiers.cascade import cascade
from zoo.classifiers.classifier import Classifier
from zoo.classifiers.explanations import explain
from zoo.loading import load
from zoo.models.backbone import get_backbone
from zoo.pretrained import pretrained
from zoo.registry import entry, get, names

__all__ = [
    "Classifier",
    "build_classifier",
    "cascade",
    "entry",
    "explain",
    "get",
    "get_backbone",
    "load",
    "models",
    "names",
    "pretrained",
]
