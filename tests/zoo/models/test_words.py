import json
import sys

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

from data_builders.errors import InputError
from zoo.models.components.words import Words
from zoo.options import Word2VecOptions, WordOptions
from zoo.text.cleaning import Clean

CORPUS = ["今天 Good 的 电影", "good 电影 今天", "電影 rare 绝绝子 绝绝子", None]


@pytest.fixture
def build_words(tmp_path):
    """A function from options to `Words` on a small dictionary, and a function that evaluates a tensor."""
    (tmp_path / "dict.txt").write_text("今天 50\n电影 50\n", "utf-8")

    def create_words(options_class=WordOptions, **options):
        text = keras.Input((), dtype="string")
        options = {"corpus": CORPUS, "dictionary": tmp_path / "dict.txt", "embedding_width": 8} | options
        words = Words(Clean()(text), options_class(**options))
        return words, lambda output, posts, **kwargs: keras.Model(text, output)(
            tf.constant(posts), **kwargs
        ).numpy()

    return create_words


def test_vocabulary_lists_cleaned_words_by_frequency(build_words):
    assert build_words(user_words={"絕絕子"})[0].vocabulary == ["", "电影", "今天", "good", "绝绝子"]
    assert build_words(corpus=pd.Series(CORPUS[:2]), vocabulary_size=3)[0].vocabulary == ["", "今天", "good"]


def test_vocabulary_excludes_contact_details(build_words):
    contacts = [
        "13812345678",
        "１３９００００１１１１",
        "138-2222-3333",
        "zhangsan88@example.com",
        "微信:lisi_1990",
    ]
    words, _ = build_words(corpus=[f"今天 2020 电影,{contact}" for contact in contacts] * 2)
    assert {"今天", "2020", "电影"} <= set(words.vocabulary)
    assert [word for word in words.vocabulary if word.isascii() and word.isalnum()] == ["2020"]


def test_corpus_ids_match_layer_outputs(build_words):
    words, evaluate = build_words(max_length=3, stop_words=["的"])
    posts = [post or "" for post in CORPUS]
    assert (
        list(map(len, words.get_corpus_ids())) == evaluate(words.ids.lengths, posts).tolist() == [3, 3, 3, 1]
    )
    assert np.concatenate(words.get_corpus_ids()).tolist() == evaluate(words.ids.values, posts).tolist()


@pytest.mark.parametrize("characters", [True, False])
def test_unknown_words_differ_only_by_their_characters(build_words, characters):
    words, evaluate = build_words(characters=characters)
    first, second = evaluate(words.embed_tokens().values, ["天", "影"])
    assert np.array_equal(first, second) != characters


def test_words_are_dropped_in_training_only(build_words):
    words, evaluate = build_words(characters=False, word_dropout=0.5)
    vectors, posts = words.embed_tokens().values, ["电影" * 100]
    assert len(np.unique(evaluate(vectors, posts), axis=0)) == 1
    assert len(np.unique(evaluate(vectors, posts, training=True), axis=0)) == 2


def test_word2vec_is_deterministic_and_clusters_words_by_context(build_words):
    pytest.importorskip("gensim")
    random = np.random.default_rng(0)
    corpus = [" ".join(f"{topic}{n}" for n in random.integers(30, size=30)) for topic in "ab" * 150]
    tables = []
    for _ in range(2):
        words, evaluate = build_words(corpus=corpus, characters=False, seed=1, options_class=Word2VecOptions)
        tables.append(evaluate(words.embed_tokens().values, ["a1 a2 b1"]))
    a1, a2, b1 = tables[0]
    assert a1 @ a2 > 0 > a1 @ b1
    np.testing.assert_array_equal(*tables)


def test_options_require_gensim_only_for_word2vec(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    WordOptions()
    with pytest.raises(InputError, match=r"Word2Vec requires gensim.*environment\.yml"):
        Word2VecOptions()
    with pytest.raises(InputError, match="word2vec_file requires gensim"):
        WordOptions(word2vec_file="vectors.txt")


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
def test_word2vec_file_sets_vectors_and_embedding_size(build_words, tmp_path, name):
    vectors = pytest.importorskip("gensim.models").KeyedVectors(2)
    vectors.add_vectors(["電影", "电影", "Good"], np.array([[9, 9], [3, -3], [-3, 3]], "float32"))
    vectors.save_word2vec_format(str(tmp_path / name), binary=name.endswith("bin"))
    words, evaluate = build_words(word2vec_file=tmp_path / name, characters=False)
    expected = [[0.05, -0.05], [-0.05, 0.05], [0, 0]]
    np.testing.assert_allclose(evaluate(words.embed_tokens().values, ["电影 good 今天"]), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [("good 1 2\n", "not a valid"), ("2 2\ngood 1 2\n", "not a valid"), ("1 2\nbad 1 2\n", "none of")],
)
def test_invalid_word2vec_file_is_rejected(build_words, tmp_path, content, message):
    pytest.importorskip("gensim")
    (tmp_path / "vectors.txt").write_text(content, "utf-8")
    with pytest.raises(InputError, match=message):
        build_words(word2vec_file=tmp_path / "vectors.txt")[0].embed_tokens()


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (None, "Pass corpus"),
        ("posts.csv", "posts themselves"),
        (pd.DataFrame({"text": CORPUS}), "one column"),
        (tf.data.Dataset.range(1), "not a dataset"),
        ([], "Pass corpus="),
        (["好"], "min_count"),
    ],
)
def test_invalid_corpus_is_rejected(build_words, corpus, message):
    with pytest.raises(InputError, match=message):
        build_words(corpus=corpus)


@pytest.mark.slow
def test_binary_model_has_one_logit_and_json_serializable_options(tiny_model, tmp_path):
    pytest.importorskip("gensim")
    (tmp_path / "dict.txt").write_text("今天 50\n", "utf-8")
    model = tiny_model("cnn", labels=["no", "yes"], recipe="paper", dictionary=tmp_path / "dict.txt")
    assert model.get_layer("scores").units == 1
    assert model.predict(["今天"], verbose=0).shape == (1, 2)
    assert json.loads(json.dumps(model.record.options))["remove_stop_words"]
    assert tiny_model("textcnn").record.options["remove_stop_words"] is False
