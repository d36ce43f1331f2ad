"""Files, corpora and lexicons."""

from typing import Any

from data_builders import tfds_hook  # noqa: F401


def __getattr__(name: str) -> Any:
    if name != "read_posts":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from data_builders.posts import read_posts  # on first use, so that `--help` need not wait for pandas

    return read_posts
