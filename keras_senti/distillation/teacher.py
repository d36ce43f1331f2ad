"""A teacher's probabilities, cached on disk."""

import os
import uuid
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from data_builders.atomic import replacing
from data_builders.io.output_records import compute_digest
from keras_senti.progress import iterate_chunks
from keras_senti.scoring.loading import find_model_path
from keras_senti.scoring.scorer import convert_to_scorer
from keras_senti.training.input_digests import compute_weights_fingerprint
from keras_senti.training.run_directory import make_corrupt_file_error
from keras_senti.training.seen_posts import load_with_seen_posts
from zoo.serialization.seen_posts import hash_texts

CHUNK_SIZE = 1_000  # posts per cache file, and the most that an interruption loses


class Teacher:
    """The model that `run` names, whose probabilities are cached under `out` by text hash."""

    def __init__(
        self, run: str | os.PathLike[str], out: str | os.PathLike[str], precision: str = "float32"
    ) -> None:
        self.model = load_with_seen_posts(run)
        self.precision = precision
        path = find_model_path(run)
        digest = compute_digest(path) if path and path.is_file() else compute_weights_fingerprint(self.model)
        self.cache_key = f"{digest[:16]}-{precision}"
        self.cache_directory = Path(out, "teacher_scores", self.cache_key).expanduser()

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        """Return one row of probabilities per text, and score only the texts that are not cached."""
        hashes = hash_texts(texts, self.model)
        chunks = [_read_chunk(file) for file in sorted(self.cache_directory.glob("*.npz"))]
        unique_indices = np.unique(hashes, return_index=True)[1]
        cached_hashes = np.concatenate([hashes[:0], *(chunk["keys"] for chunk in chunks)])
        missing_indices = unique_indices[~np.isin(hashes[unique_indices], cached_hashes)]
        if len(missing_indices):
            scorer = convert_to_scorer(self.model.convert_precision(self.precision))
            for chunk in iterate_chunks(
                len(missing_indices), "Teacher scoring", max_chunk_size=CHUNK_SIZE, transient=False
            ):
                rows = missing_indices[chunk]
                chunks.append(
                    {"keys": hashes[rows], "scores": scorer.predict_proba([texts[row] for row in rows])}
                )
                with replacing(self.cache_directory / f"{uuid.uuid4().hex}.npz") as temporary_path:
                    np.savez(temporary_path, keys=chunks[-1]["keys"], scores=chunks[-1]["scores"])
        table = pd.concat(pd.DataFrame(chunk["scores"], chunk["keys"]) for chunk in chunks)
        return table[~table.index.duplicated()].loc[hashes].to_numpy(copy=True)


def _read_chunk(file: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(file) as archive:
            return {name: archive[name] for name in ("keys", "scores")}
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
        raise make_corrupt_file_error(file, "Delete it, and its posts are scored again.") from error
