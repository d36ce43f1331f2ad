import numpy as np
import pytest

import zoo
from data_builders.errors import InputError
from data_builders.lexicon import USER_SUPPLIED_TERMS

pytestmark = pytest.mark.slow
POSTS = ["@小明 今天開心!", "", "电影失望 abcd"]


@pytest.fixture(scope="module")
def dictionary(tmp_path_factory):
    file = tmp_path_factory.mktemp("dictionary") / "dict.txt"
    file.write_text("今天 50 t\n电影 50 n\n", "utf-8")
    return file


def group_words_by_post(table):
    return table.groupby("post")["word"].agg(list).tolist()


@pytest.mark.parametrize("name", ["abcdm", "ac_bilstm"])
def test_word_attention_sums_to_one_in_every_post(tiny_model, dictionary, name):
    pytest.importorskip("gensim")
    table = zoo.explain(tiny_model(name, dictionary=dictionary), POSTS * 12)
    assert list(table) == ["post", "word", "attention"]
    assert group_words_by_post(table) == [["今天", "开", "心", "!"], [""], ["电影", "失", "望", "abcd"]] * 12
    np.testing.assert_allclose(table.groupby("post")["attention"].sum(), 1, atol=1e-5)


def test_loaded_lexicon_model_reports_word_weights_and_license_terms(tiny_model, dictionary, tmp_path):
    tiny_model("bert_lexicon_bilstm_attention_cnn", dictionary=dictionary).save(tmp_path / "m.keras")
    model = zoo.load(tmp_path / "m.keras")
    table = zoo.explain(model, POSTS)
    words = [["今天", "开心", "!"], [], ["电影", "失望", "abcd"]]
    assert group_words_by_post(table) == [["[CLS]", *post, "[SEP]"] for post in words]
    assert table.dropna()[["word", "lexicon_weight"]].to_numpy().tolist() == [["开心", 5], ["失望", -5]]
    np.testing.assert_allclose(table.groupby("post")["attention"].sum(), 1, atol=1e-5)
    assert model.get_layer("lexicon").terms == USER_SUPPLIED_TERMS
    assert list(zoo.explain(model, [])) == list(table)


def test_tokens_of_every_window_are_grouped_into_words_without_a_segmenter(tiny_model):
    table = zoo.explain(tiny_model("bert_bilstm_attention", max_length=6), ["今天天气很失望", "好"])
    first_post = ["[CLS]", "今天天气", "[SEP]", "[CLS]", "很", "失望", "[SEP]"]
    assert group_words_by_post(table) == [first_post, ["[CLS]", "好", "[SEP]"]]
    np.testing.assert_allclose(table.groupby("post")["attention"].sum(), 1, atol=1e-5)


def test_model_without_attention_is_rejected(tiny_model):
    with pytest.raises(InputError, match="no attention"):
        zoo.explain(tiny_model("bert"), POSTS)


def test_export_includes_the_lexicon_license_terms(tiny_model, dictionary, tmp_path):
    tiny_model("bert_lexicon_bilstm_attention", dictionary=dictionary).export(tmp_path / "1")
    assert (tmp_path / "1" / "assets.extra" / "lexicon_terms.txt").read_text(
        "utf-8"
    ).strip() == USER_SUPPLIED_TERMS
