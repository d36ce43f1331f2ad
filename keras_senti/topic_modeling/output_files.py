"""The output directory of `topics`."""

import os
from collections.abc import Iterable

from data_builders.aspects.lexicon import format_lexicon
from data_builders.io.outputs import OutputDirectory
from data_builders.io.writing import write_table
from keras_senti.topic_modeling.coherence_plot import render_coherence_plot
from keras_senti.topic_modeling.result import Topics
from keras_senti.translation import Translator

_FILE_NAMES = [
    *["aspects.yaml", "topics.csv", "topic_posts.csv", "typical_posts.csv", "topic_methods.csv"],
    *["topic_coherence.csv", "topic_coherence.svg", "methods.txt", "topics.svg"],
]
_LEXICON_HEADER = """\
# Each aspect, and its keywords. Rename, merge or delete aspects, and keep only the reliable keywords.
# 每行是一个方面及其关键词。可以改名、合并或删除，只保留可靠的关键词。
# To group aspects under a topic, indent them (可缩进归入主题):
#   生活保障:
#     快递: [快递, 物流]
#     复工: [复工, 上班]
"""


def prepare_output(
    path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]], overwrite: bool
) -> OutputDirectory:
    """Return the output directory, after checking that its files may be replaced."""
    return OutputDirectory(path, "topics", names=_FILE_NAMES, inputs=inputs, overwrite=overwrite)


def write_output(output: OutputDirectory, topics: Topics, scatter_plot: bytes, translate: Translator) -> None:
    """Replace the contents of `output` with the files of `topics`."""
    tables = {
        "topics.csv": topics.table,
        "topic_posts.csv": topics.posts,
        "typical_posts.csv": topics.typical_posts,
        "topic_methods.csv": topics.comparison,
        "topic_coherence.csv": topics.coherence,
    }
    with output.write() as directory:
        (directory / "aspects.yaml").write_bytes((_LEXICON_HEADER + format_lexicon(topics.aspects)).encode())
        (directory / "methods.txt").write_text(topics.methods + "\n", "utf-8")
        (directory / "topics.svg").write_bytes(scatter_plot)
        for name, table in tables.items():
            if table is not None:
                write_table(table, directory / name)
        if topics.coherence is not None:
            (directory / "topic_coherence.svg").write_bytes(
                render_coherence_plot(topics.coherence, translate)
            )
