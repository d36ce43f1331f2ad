"""The metadata that a saved model stores about itself."""

import dataclasses
import hashlib
import importlib.metadata
from collections.abc import Iterable
from typing import Any, Self

from data_builders.errors import InputError
from zoo.options import Options

FORMAT_VERSION = 2  # 2 stores seen posts with the weights


@dataclasses.dataclass
class ModelMetadata:
    """How a model was built: the value of `model.record`, which is stored in the model's config.

    Attributes:
        model: The registered name of the architecture.
        options: The options that it was built with, except `corpus`.
        package_version: The keras-senti release that built it.
        format_version: The version of the saved format.
        data_fingerprint: The SHA-256 of the latest in-memory training data, if any.
    """

    model: str
    options: dict[str, Any]
    package_version: str
    format_version: int = FORMAT_VERSION
    data_fingerprint: str | None = None

    @classmethod
    def from_options(cls, model: str, options: Options) -> Self:
        """Return the metadata of a newly built model."""
        # The corpus is the user's text, which must not be distributed with the model.
        stored_options = {name: value for name, value in vars(options).items() if name != "corpus"}
        return cls(model, stored_options, importlib.metadata.version("keras-senti"))

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Return the metadata in a saved config.

        Raises:
            InputError: If the format is newer than `FORMAT_VERSION`.
        """
        if config["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"This model was saved by keras-senti {config['package_version']} in format "
                f"{config['format_version']}; this release reads up to {FORMAT_VERSION}. Upgrade keras-senti."
            )
        return cls(**config)


def compute_fingerprint(*columns: Iterable[object]) -> str:
    """Return the SHA-256 of columns of texts and labels. It depends on their order."""
    digest = hashlib.sha256()
    for column in columns:
        for value in column:
            data = value if isinstance(value, bytes) else str(value).encode(errors="replace")
            digest.update(len(data).to_bytes(8) + data)
    return digest.hexdigest()
