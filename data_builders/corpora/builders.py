"""A TFDS builder for each corpus, registered when this module is imported."""

import dataclasses
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
import tensorflow_datasets as tfds

from data_builders import corpora
from data_builders.corpora.corpus import Card
from data_builders.errors import InputError, make_unknown_name_error


@dataclasses.dataclass(eq=False)
class CorpusConfig(tfds.core.BuilderConfig):
    """The card's config named `key`, with the user-supplied file if it requires one."""

    key: str = ""
    own_file: Path | None = None


class CorpusBuilder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Serves the rows of `corpora.load`, as `text` and `label`.

    Args:
        config: The config or its name. Defaults to the first.
        folder: For a `full` config, the user-supplied file or its directory.
        **kwargs: Arguments of `tfds.core.DatasetBuilder`.
    """

    # Increment this whenever a corpus's rows change, or TFDS keeps serving the prepared ones.
    VERSION = tfds.core.Version("1.0.0")
    card: ClassVar[Card]

    def __init__(
        self,
        *,
        config: str | CorpusConfig | None = None,
        folder: str | os.PathLike[str] | None = None,
        **kwargs: Any,
    ) -> None:
        selected_config = config or self.BUILDER_CONFIGS[0]
        if isinstance(selected_config, str):
            if selected_config not in self.builder_configs:
                raise make_unknown_name_error(f"{self.name} config", selected_config, self.builder_configs)
            selected_config = self.builder_configs[selected_config]
        if own_file := self.card.find_user_file(selected_config.key, folder or selected_config.own_file):
            # TFDS reuses whatever it has prepared under a config's name, so the name includes the digest.
            with own_file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            selected_config = dataclasses.replace(
                selected_config, name=f"{selected_config.key}_{digest[:16]}", own_file=own_file.resolve()
            )
        super().__init__(config=selected_config if own_file else selected_config.name, **kwargs)

    def download_and_prepare(self, **kwargs: Any) -> None:
        # `manual_dir` arrives after TFDS has chosen the prepared directory, which may be another file's.
        if self.builder_config.own_file and getattr(kwargs.get("download_config"), "manual_dir", None):
            raise InputError(
                f'{self.name} takes no manual_dir. Set the directory with builder_kwargs={{"folder": ...}}.'
            )
        super().download_and_prepare(**kwargs)

    def _info(self) -> tfds.core.DatasetInfo:
        card = self.card
        label = tfds.features.ClassLabel(names=list(card.configs[self.builder_config.key].labels))
        if card.aspects:
            label = tfds.features.Sequence(label, length=len(card.aspects))
        return tfds.core.DatasetInfo(
            builder=self,
            description=card.description,
            features=tfds.features.FeaturesDict({"text": tfds.features.Text(), "label": label}),
            supervised_keys=("text", "label"),
            homepage=card.homepage,
            citation=card.citation,
            license=card.terms,
            metadata=tfds.core.MetadataDict(aspects=card.aspects) if card.aspects else None,
        )

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Iterator[Any]]:
        corpus = corpora.load(f"{self.name}/{self.builder_config.key}", self.builder_config.own_file)
        return {name: self._generate_examples(posts) for name, posts in corpus.splits.items()}

    def _generate_examples(self, posts: pd.DataFrame) -> Iterator[tuple[int, dict[str, Any]]]:
        for index, (text, label) in enumerate(
            zip(posts["text"].tolist(), posts["label"].tolist(), strict=True)
        ):
            yield index, {"text": text, "label": list(label) if self.card.aspects else label}


def _build_configs(card: Card) -> list[CorpusConfig]:
    return [
        CorpusConfig(name=key, description=config.description, key=key)
        for key, config in card.configs.items()
    ]


for _card in corpora.CARDS.values():
    _class_name = _card.name.title().replace("_", "")
    _members = {
        "__module__": __name__,
        "name": _card.name,
        "card": _card,
        "BUILDER_CONFIGS": _build_configs(_card),
    }
    # Pickle, and so Beam and data loaders' workers, look a class up by its name in its module.
    globals()[_class_name] = type(_class_name, (CorpusBuilder,), _members)
