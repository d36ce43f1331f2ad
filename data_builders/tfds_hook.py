"""Registers the corpora with `tfds.load`, whichever of TFDS and this package is imported first."""

import importlib

import wrapt


@wrapt.when_imported("tensorflow_datasets")
def _register_builders(_tfds: object) -> None:
    # Deferred, because every command imports this package and importing TFDS is slow.
    importlib.import_module("data_builders.corpora.builders")
