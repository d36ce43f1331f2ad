"""A reader for `pytorch_model.bin` that needs no PyTorch and runs no code from the file.

The file describes its tensors in pickle format. As with `torch.load(weights_only=True)`, every global that
the pickle names is resolved against an allowlist, here to inert records, so nothing is imported or called.
"""

import collections
import pickle
import zipfile
from pathlib import Path
from typing import IO, NamedTuple

import ml_dtypes
import numpy as np

from data_builders.errors import InputError

_STORAGE_DTYPES = {
    "FloatStorage": np.float32,
    "DoubleStorage": np.float64,
    "HalfStorage": np.float16,
    "BFloat16Storage": ml_dtypes.bfloat16,
    "LongStorage": np.int64,
    "IntStorage": np.int32,
    "ByteStorage": np.uint8,
    "BoolStorage": np.bool_,
}
_LEGACY_HEADER_COUNT = 3  # a magic number, a protocol version and system information


class _TensorRecord(NamedTuple):
    storage_key: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _StateDictUnpickler(pickle.Unpickler):
    """Loads a dict of `_TensorRecord`s, and collects the dtype of each storage."""

    def __init__(self, file: IO[bytes], path: Path) -> None:
        super().__init__(file, encoding="utf-8")
        self.path = path
        self.storage_dtypes: dict[str, np.dtype] = {}

    def find_class(self, module: str, name: str) -> object:
        match module, name:
            case "collections", "OrderedDict":
                return collections.OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *arguments: _TensorRecord(*arguments[:4])
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch", _ if name in _STORAGE_DTYPES:
                return name
        raise InputError(
            f"{self.path} contains the Python object {f'{module}.{name}'!r}, and only tensors are loaded. "
            "Use a checkpoint with model.safetensors."
        )

    def persistent_load(self, storage_id: tuple[str, ...]) -> str:
        _, storage_class, key, *_ = storage_id
        self.storage_dtypes[key] = np.dtype(_STORAGE_DTYPES[storage_class])
        return key


def read_torch_tensors(path: Path) -> dict[str, np.ndarray]:
    """Return the tensors of a state dict in PyTorch's zip format, or in its format before version 1.6."""
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        if is_zip:
            archive = zipfile.ZipFile(file)
            root = archive.namelist()[0].partition("/")[0]
            unpickler = _StateDictUnpickler(archive.open(f"{root}/data.pkl"), path)
            records = unpickler.load()
            storages = {key: archive.read(f"{root}/data/{key}") for key in unpickler.storage_dtypes}
        else:
            for _ in range(_LEGACY_HEADER_COUNT):
                _StateDictUnpickler(file, path).load()
            unpickler = _StateDictUnpickler(file, path)
            records = unpickler.load()
            storages = {}
            for key in _StateDictUnpickler(file, path).load():
                byte_count = int.from_bytes(file.read(8), "little") * unpickler.storage_dtypes[key].itemsize
                storages[key] = file.read(min(byte_count, path.stat().st_size))

    tensors = {}
    for name, (key, offset, shape, strides) in records.items():
        dtype = unpickler.storage_dtypes[key]
        byte_strides = [stride * dtype.itemsize for stride in strides]
        # The constructor checks that the view lies within the buffer.
        tensors[name] = np.ndarray(shape, dtype, storages[key], offset * dtype.itemsize, byte_strides)
    return tensors
