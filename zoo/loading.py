"""Loading a `.keras` file."""

import os
import zipfile
from pathlib import Path

import keras

from data_builders.errors import InputError
from zoo.classifiers.classifier import Classifier
from zoo.serialization.damaged_files import translate_read_errors

_REQUIRED_MEMBERS = ("config.json", "model.weights.h5")


def load(file: str | os.PathLike[str]) -> Classifier:
    """Load a zoo model, after verifying the checksums of its file.

    The saved optimizer state is not loaded. To resume from it, use `keras.models.load_model`.

    Args:
        file: A `.keras` file.

    Returns:
        The model, compiled with its recipe, so that `fit` continues from its weights.

    Raises:
        InputError: If the file is missing, damaged, in a newer format, or holds another kind of model.

    Example:
        >>> import zoo
        >>> zoo.get("student", buckets=101).save("model.keras")
        >>> zoo.load("model.keras").record.model
        'student'
    """
    path = Path(file).expanduser()
    if path.suffix != ".keras":
        raise InputError(f"{file} is not a .keras file.")
    with translate_read_errors(path):
        _verify_archive(path)
        try:
            model = keras.saving.load_model(path, compile=False)
        except TypeError as error:  # the archive is intact, so a layer class is unknown
            raise InputError(
                f"{file} has a layer that Keras cannot rebuild. If it is your own, import the module that "
                "registers it with keras.saving.register_keras_serializable; otherwise upgrade keras-senti."
            ) from error
    if not isinstance(model, Classifier):
        raise InputError(f"{file} holds a Keras model that was not made by zoo.get or zoo.build_classifier.")
    model.compile_recipe()
    return model


def _verify_archive(path: Path) -> None:
    # When the weights fail their CRC, Keras falls back to reading them unverified.
    with zipfile.ZipFile(path) as archive:
        if missing_members := [name for name in _REQUIRED_MEMBERS if name not in archive.namelist()]:
            raise zipfile.BadZipFile(f"it has no {missing_members[0]}")
        if damaged_member := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged_member} fails its CRC")
