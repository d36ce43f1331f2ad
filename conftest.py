"""Configuration of the doctests. The fixtures of the other tests are in `tests/conftest.py`."""

import shutil
from pathlib import Path

import pytest

_ROOT = Path(__file__).parent


def pytest_collection_modifyitems(items):
    """Mark the doctests as slow, but for those of `data_builders`, which never builds a model."""
    for item in items:
        if isinstance(item, pytest.DoctestItem) and not item.path.is_relative_to(_ROOT / "data_builders"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def doctest_directory(request):
    """Run each doctest in a temporary directory that holds a copy of `examples/`."""
    if isinstance(request.node, pytest.DoctestItem):
        directory = request.getfixturevalue("tmp_path")
        shutil.copytree(_ROOT / "examples", directory / "examples")
        request.getfixturevalue("monkeypatch").chdir(directory)
