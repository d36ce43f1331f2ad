"""A checkpoint's weights, in the order and layout of the layers in `zoo.layers.bert`."""

from collections.abc import Callable, Collection

import ml_dtypes  # noqa: F401  (registers bfloat16 with NumPy, for safetensors)
import numpy as np
import safetensors

from data_builders.errors import InputError
from zoo.checkpoints.config import EncoderConfig
from zoo.checkpoints.files import WEIGHT_FILES, CheckpointFiles, report_damaged_file
from zoo.checkpoints.torch_format import read_torch_tensors


class EncoderWeights:
    """Reads float32 weights, and checks their shapes against `config`. Safetensors are read on demand."""

    def __init__(self, files: CheckpointFiles, config: EncoderConfig) -> None:
        self._path, self._config = files.get_file(*WEIGHT_FILES), config
        self._read_stored_tensor: Callable[[str], np.ndarray]
        stored_names: Collection[str]
        with report_damaged_file(self._path):
            if self._path.suffix == ".safetensors":
                file = safetensors.safe_open(self._path, "numpy")
                stored_names, self._read_stored_tensor = file.keys(), file.get_tensor
            else:
                stored_names = tensors = read_torch_tensors(self._path)
                self._read_stored_tensor = tensors.__getitem__
            self._stored_names = {_normalize_name(name): name for name in stored_names}

    def read_token_table(self) -> np.ndarray:
        """Return the token embedding table."""
        return self._read_table("word", self._config.vocabulary_size)

    def read_embedding(self) -> list[np.ndarray]:
        """Return the `pretrained_weights` of `BertEmbedding`."""
        offset = self._config.position_offset
        return [
            self._read_table("position", offset + self._config.max_positions)[offset:],
            self._read_table("token_type", self._config.token_type_count),
            *self._read_layer_norm("embeddings"),
        ]

    def read_block(self, index: int) -> list[np.ndarray]:
        """Return the `pretrained_weights` of the `BertBlock` at `index`."""
        prefix, config = f"encoder.layer.{index}", self._config
        projections = [
            self._read_dense(f"{prefix}.attention.self.{name}") for name in ("query", "key", "value")
        ]
        return [
            *(np.concatenate(weights, axis=-1) for weights in zip(*projections, strict=True)),
            *self._read_dense(f"{prefix}.attention.output.dense"),
            *self._read_layer_norm(f"{prefix}.attention.output"),
            *self._read_dense(f"{prefix}.intermediate.dense", output_size=config.intermediate_size),
            *self._read_dense(f"{prefix}.output.dense", input_size=config.intermediate_size),
            *self._read_layer_norm(f"{prefix}.output"),
        ]

    def read_pooler(self) -> list[np.ndarray] | None:
        """Return the pooler's kernel and bias, or None: a masked language model is saved without them."""
        return self._read_dense("pooler.dense") if "pooler.dense.weight" in self._stored_names else None

    def _read_table(self, name: str, row_count: int) -> np.ndarray:
        return self._read_tensor(f"embeddings.{name}_embeddings.weight", row_count, self._config.hidden_size)

    def _read_dense(self, name: str, input_size: int = 0, output_size: int = 0) -> list[np.ndarray]:
        """Return a kernel and a bias. Both sizes default to the hidden size."""
        input_size, output_size = (size or self._config.hidden_size for size in (input_size, output_size))
        kernel = self._read_tensor(f"{name}.weight", output_size, input_size).T
        return [kernel, self._read_tensor(f"{name}.bias", output_size)]

    def _read_layer_norm(self, prefix: str) -> list[np.ndarray]:
        names = f"{prefix}.LayerNorm.weight", f"{prefix}.LayerNorm.bias"
        return [self._read_tensor(name, self._config.hidden_size) for name in names]

    def _read_tensor(self, name: str, *shape: int) -> np.ndarray:
        if name not in self._stored_names:
            raise InputError(f"{self._path} has no weight {name}, so it is not the encoder of config.json.")
        with report_damaged_file(self._path):
            tensor = self._read_stored_tensor(self._stored_names[name])
        if tensor.shape != shape:
            raise InputError(
                f"{self._path}: {name} has shape {tensor.shape}, but config.json implies {shape}. "
                "Take both files from the same checkpoint."
            )
        return tensor.astype(np.float32, copy=False)


def _normalize_name(name: str) -> str:
    """Remove the prefix of a model with a head, and rename the layer norm weights of old checkpoints."""
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")
