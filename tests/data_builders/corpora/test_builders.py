import pickle
import subprocess
import sys

import pytest
import tensorflow_datasets as tfds

from data_builders import corpora
from data_builders.errors import InputError

POSTS = [(f"今天是在家的第{day}天，大家都要注意身体", day % 3 - 1) for day in range(30)]


@pytest.fixture(autouse=True)
def tfds_directory(tmp_path, monkeypatch, published):
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))


def load_tfds_rows(name, **kwargs):
    dataset = tfds.load(name, split="train", as_supervised=True, **kwargs)
    return {text.decode(): label.tolist() for text, label in dataset.as_numpy_iterator()}


def load_expected_rows(name, directory=None):
    corpus = corpora.load(name, directory)
    return {text: corpus.labels.index(label) for text, label in corpus.splits["train"].to_numpy()}


def run_python(code):
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


@pytest.mark.parametrize("name", ["ncov2020", "ncov2020/binary"])
def test_tfds_serves_the_same_rows(published, name):
    published["ncov2020/dev.txt"] = "".join(f"{text}\t{code}\n" for text, code in POSTS)
    published["ncov2020/test.txt"] = ""
    assert load_tfds_rows(name) == load_expected_rows(name) != {}


def test_aspect_labels_are_a_vector(published):
    lines = [f"{text},价格,-1" for text, _ in POSTS]
    published["bdci2018_car/train_2.csv"] = "\n".join(["content,subject,sentiment_value", *lines])
    assert next(iter(load_tfds_rows("bdci2018_car").values())) == [0, 1, 0, 0, 0, 0, 0, 0, 0, 0]
    assert tfds.builder("bdci2018_car").info.metadata["aspects"][1] == "价格"


def test_changed_full_file_is_prepared_again(tmp_path, write_full_ncov):
    flipped = [(text, -code) for text, code in POSTS]
    seen = []
    for directory, posts in [("a", POSTS), ("b", flipped), ("a", POSTS[:20])]:
        write_full_ncov(tmp_path / directory, posts)
        rows = load_tfds_rows("ncov2020/full", builder_kwargs={"folder": tmp_path / directory})
        assert rows == load_expected_rows("ncov2020/full", tmp_path / directory)
        assert rows not in seen
        seen.append(rows)


def test_manual_dir_is_rejected(tmp_path, write_full_ncov):
    write_full_ncov(tmp_path / "data" / "ncov2020", POSTS)
    config = tfds.download.DownloadConfig(manual_dir=tmp_path / "another")
    with pytest.raises(InputError, match="builder_kwargs"):
        tfds.builder("ncov2020/full").download_and_prepare(download_config=config)


def test_builders_are_picklable(tmp_path, write_full_ncov):
    write_full_ncov(tmp_path, POSTS)
    for builder in [tfds.builder("ncov2020/binary"), tfds.builder("ncov2020/full", folder=tmp_path)]:
        assert pickle.loads(pickle.dumps(builder)).data_dir == builder.data_dir


@pytest.mark.parametrize("name", corpora.CARDS)
def test_every_builder_credits_its_source(name):
    info, card = tfds.builder(name).info, corpora.CARDS[name]
    assert info.citation.startswith("@")
    assert (info.homepage, info.redistribution_info.license) == (card.homepage, card.terms)


@pytest.mark.slow
@pytest.mark.parametrize(
    "imports",
    [
        "data_builders, tensorflow_datasets as tfds",
        "tensorflow_datasets as tfds, data_builders",
        "data_builders.corpora.builders, tensorflow_datasets as tfds",
    ],
)
def test_either_import_order_registers_the_builders(imports):
    assert run_python(f"import {imports}; print(tfds.builder_cls('ncov2020').name)") == "ncov2020"


def test_importing_corpora_loads_neither_tensorflow_nor_tfds():
    assert (
        run_python("import sys, data_builders.corpora; print([m for m in sys.modules if 'tensorflow' in m])")
        == "[]"
    )
