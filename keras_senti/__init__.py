"""Every `keras-senti` command as a Python function. Each is imported on first use."""

import importlib
from typing import TYPE_CHECKING

_MODULE_NAMES = {
    "benchmark": "keras_senti.serving.benchmarking",
    "compare": "keras_senti.comparison.compare",
    "datasets": "data_builders.corpora.listing",
    "distill": "keras_senti.distillation.distill",
    "evaluate": "keras_senti.training.evaluate",
    "export": "keras_senti.serving.export",
    "inspect": "keras_senti.inspection",
    "label_sheet": "keras_senti.annotation.labelling",
    "models": "keras_senti.catalogue",
    "predict": "keras_senti.scoring.predict",
    "predict_shards": "keras_senti.scoring.shards",
    "report": "keras_senti.reporting.report",
    "sample": "keras_senti.annotation.sampling",
    "topics": "keras_senti.topic_modeling.discovery",
    "train": "keras_senti.training.train",
}

# Editors and type checkers read these imports, which a test compares with `_MODULE_NAMES`.
if TYPE_CHECKING:
    from data_builders.corpora.listing import datasets as datasets
    from keras_senti.annotation.labelling import label_sheet as label_sheet
    from keras_senti.annotation.sampling import sample as sample
    from keras_senti.catalogue import models as models
    from keras_senti.comparison.compare import compare as compare
    from keras_senti.distillation.distill import distill as distill
    from keras_senti.inspection import inspect as inspect
    from keras_senti.reporting.report import report as report
    from keras_senti.scoring.predict import predict as predict
    from keras_senti.scoring.shards import predict_shards as predict_shards
    from keras_senti.serving.benchmarking import benchmark as benchmark
    from keras_senti.serving.export import export as export
    from keras_senti.topic_modeling.discovery import topics as topics
    from keras_senti.training.evaluate import evaluate as evaluate
    from keras_senti.training.train import train as train
else:
    __all__ = list(_MODULE_NAMES)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_NAMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_MODULE_NAMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
