import pytest

from data_builders.errors import InputError
from keras_senti.annotation.codebook import Codebook, read_codebook


def read_content(content, tmp_path, encoding="utf-8"):
    (tmp_path / "codebook.yaml").write_bytes(content.encode(encoding))
    return read_codebook(tmp_path / "codebook.yaml")


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("instructions: 是否支持？\nlabels:\n  yes: 支持，例如：转发#话题#\n  no: 反对\n", "utf-8"),
        (
            "instructions：是否支持？\r\nlabels：\r\n\u3000yes：支持，例如：转发 #话题#\r\n\tno:反对",
            "utf-8-sig",
        ),
        (
            "instructions: |\n  是否支持？\nlabels:\n- yes: 支持，例如：转发#话题#  # comment\n- no: 反对\n",
            "utf-16",
        ),
    ],
)
def test_codebook_reads_the_same_however_it_is_typed(content, encoding, tmp_path):
    expected = Codebook("是否支持？", {"yes": "支持，例如：转发#话题#", "no": "反对"}, {})
    assert read_content(content, tmp_path, encoding) == expected


def test_aspects_default_to_polarities():
    codebook = read_codebook({"aspects": {"价格": ["票价", "优惠"]}})
    assert list(codebook.labels) == ["negative", "neutral", "positive", "none"]
    assert codebook.aspects == {"价格": "票价, 优惠"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no labels"),
        ("Label each post.", "has no labels"),
        ("labels: [a]", "at least two"),
        ("labels: [a, b]\ninstruction: x", "Did you mean instructions"),
        ("labels: [a, A]", "another name"),
        ("labels: [a, NA]", "blank cell"),
        ("labels:\n  a: x\n  b: y\n  a: z", "line 2: a name below is repeated"),
        ("labels:\n  a: {b: c}\n  d: e", "not plain text"),
        ("labels: [a, b", "line 1"),
        ("x" * 200_001, "at most 200,000 bytes"),
    ],
    ids=lambda value: value[:30],
)
def test_invalid_codebook_is_rejected(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_content(content, tmp_path)
