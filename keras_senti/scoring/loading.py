"""Loading the model that a command names: a pretrained name, a run, a `.keras` file or a SavedModel."""

import importlib.util
import os
from pathlib import Path
from typing import TYPE_CHECKING, cast

from data_builders.aspects.lexicon import AspectSource, read_aspects
from data_builders.errors import InputError
from keras_senti.scoring.keyword_aspects import KeywordAspects
from keras_senti.scoring.scorer import Model, ModelScorer, Scorer

if TYPE_CHECKING:
    from zoo import Classifier

type ModelSource = str | os.PathLike[str] | Model | Scorer

DEFAULT_MODEL = "weibo_polarity"


def list_pretrained_names() -> list[str]:
    """Return the names that `zoo.pretrained` takes, without importing TensorFlow."""
    specification = importlib.util.find_spec("zoo")
    assert specification and specification.origin
    return sorted(card.stem for card in Path(specification.origin).with_name("pretrained").glob("*.md"))


def is_pretrained_name(source: object) -> bool:
    """Return whether `source` names a pretrained model. A run of the same name takes precedence."""
    if not isinstance(source, str | os.PathLike):
        return False
    return str(source) in list_pretrained_names() and not Path(source, "model.keras").is_file()


def find_model_path(source: ModelSource | None) -> Path | None:
    """Return the `.keras` file or SavedModel directory that `source` names.

    A run directory gives its `model.keras`, and a directory of SavedModel versions its latest version.

    Returns:
        The path, or None if `source` is None, a pretrained name or a model object.

    Raises:
        InputError: If `source` is a path that holds no model.
    """
    if not isinstance(source, str | os.PathLike) or is_pretrained_name(source):
        return None
    path = Path(source).expanduser()
    for file in path, path / "model.keras":
        if file.is_file():
            return file
    versions = [child for child in path.glob("*") if child.name.isdecimal()]
    for directory in path, *sorted(versions, key=lambda version: -int(version.name)):
        if (directory / "saved_model.pb").is_file():
            return directory
    raise InputError(
        f"{path}: no model found. Name a finished run's directory, a .keras file, a SavedModel "
        f"or a pretrained model ({', '.join(list_pretrained_names())})."
    )


def load_model(source: ModelSource | None) -> Model | Scorer:
    """Return the model that `source` names, or `DEFAULT_MODEL` for None. A model object is returned as is."""
    if source is not None and not isinstance(source, str | os.PathLike):
        return source
    path = find_model_path(source)
    import zoo
    from zoo.classifiers.saved_model_scorer import SavedModelScorer

    if path is None:
        return zoo.pretrained(str(source or DEFAULT_MODEL))
    return SavedModelScorer(path) if path.is_dir() else zoo.load(path)


def load_classifier(source: ModelSource) -> Classifier:
    """Return the Keras model that `source` names, for the commands that need its layers.

    A SavedModel holds no layers, so it stands for the `model.keras` of the run that contains it.

    Raises:
        InputError: If `source` holds no model, or is a SavedModel outside a run.
    """
    path = find_model_path(source)
    if path is not None and path.is_dir():
        version_directory = path.resolve()
        source = version_directory.parent.with_name("model.keras")
        if version_directory.parts[-2:] != ("saved_model", "1") or not source.is_file():
            raise InputError(
                f"{path} is a SavedModel, which can only score posts. Name the run directory or .keras "
                "file that it was exported from."
            )
    return cast("Classifier", load_model(source))


def load_scorer(source: ModelSource | None, aspects: AspectSource | None = None) -> Scorer:
    """Return a scorer for the model that `source` names, as in `load_model`.

    Given the lexicon `aspects`, the scorer matches its keywords, and the model scores the text around them.
    """
    lexicon = None if aspects is None else read_aspects(aspects)
    scorer, path = load_model(source), find_model_path(source)
    if not isinstance(scorer, Scorer):
        scorer = ModelScorer(scorer, _get_model_name(source), path and path.resolve())
    return scorer if lexicon is None else KeywordAspects(lexicon, scorer)


def _get_model_name(source: ModelSource | None) -> str | None:
    if isinstance(source, str | os.PathLike):
        return Path(source).expanduser().resolve().name
    return DEFAULT_MODEL if source is None else None
