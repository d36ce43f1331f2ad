import sys

import pytest

from data_builders.errors import InputError
from data_builders.optional import import_optional


def test_missing_dependency_error_gives_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(InputError, match=r"^LDA requires gensim.*conda env create -f environment\.yml"):
        import_optional("gensim", "LDA")
