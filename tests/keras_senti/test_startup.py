import ast
import subprocess
import sys
from pathlib import Path

import pytest

import keras_senti

# Aborts each import where it first requests TensorFlow or Keras, and prints whether `zoo` made the request.
IMPORT_SCRIPT = """
import importlib, sys

class TensorFlowRequested(BaseException): ...

class Finder:
    def find_spec(name, *_):
        if name in ("tensorflow", "keras"):
            raise TensorFlowRequested("zoo" in sys.modules)

sys.meta_path.insert(0, Finder)
for module in sys.argv[1:]:
    try:
        importlib.import_module(module)
    except TensorFlowRequested as request:
        print(module, request)
"""


def run_python(*arguments):
    return subprocess.run(
        [sys.executable, "-c", *arguments], capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.slow
def test_tensorflow_is_imported_only_through_zoo():
    """`zoo` suppresses TensorFlow's startup logging."""
    lines = run_python(IMPORT_SCRIPT, "keras_senti.cli", *keras_senti._MODULE_NAMES.values()).splitlines()
    is_requested_by_zoo = dict(map(str.split, lines))
    assert "keras_senti.training.train" in is_requested_by_zoo
    assert not {"keras_senti.cli", "keras_senti.inspection"} & set(is_requested_by_zoo)
    assert [module for module, value in is_requested_by_zoo.items() if value != "True"] == []


@pytest.mark.slow
def test_model_list_without_tensorflow_equals_registry():
    script = (
        "import sys, keras_senti as k; print(k.models().to_json()); assert 'tensorflow' not in sys.modules"
    )
    import zoo

    # Other tests register models of their own.
    built_in_names = [name for name in zoo.names() if zoo.entry(name).builder.__module__.startswith("zoo.")]
    registered = keras_senti.models().loc[lambda frame: frame["model"].isin(built_in_names)]
    assert run_python(script).strip() == registered.to_json()


def test_static_imports_equal_lazy_exports():
    nodes = ast.walk(ast.parse(Path(keras_senti.__file__).read_bytes()))
    imports = {node.names[0].asname: node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert imports == keras_senti._MODULE_NAMES | {None: "typing"}
    assert dir(keras_senti) == sorted(keras_senti._MODULE_NAMES)
