"""Whole models on a cased WordPiece encoder and on a Unigram encoder."""

import json
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
import tokenizers
from cpp_loader import load_meta_graph, predict_with_cpp_loader

import zoo
from zoo.serialization.allowed_ops import find_disallowed_ops


@pytest.fixture(scope="module")
def cased_encoder(tiny_encoder, tmp_path_factory):
    directory = shutil.copytree(tiny_encoder, tmp_path_factory.mktemp("cased"), dirs_exist_ok=True)
    path = directory / "vocab.txt"
    path.write_text(path.read_text("utf-8").replace("##cd", "AB"), "utf-8")
    return directory


@pytest.fixture(scope="module")
def unigram_encoder(tiny_encoder, tmp_path_factory):
    """The layout of a multilingual sentence encoder: BERT's weights, a Unigram tokenizer and mean pooling."""
    directory = shutil.copytree(tiny_encoder, tmp_path_factory.mktemp("unigram"), dirs_exist_ok=True)
    special_tokens = ["<s>", "<pad>", "</s>", "<unk>"]
    pieces = ["▁", *"今天开心电影失望abA", "今天", "▁ab"]
    vocabulary = [(token, 0.0) for token in special_tokens] + [(piece, -3.0) for piece in pieces]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(vocabulary, unk_id=3))
    tokenizer.normalizer = tokenizers.normalizers.NFKC()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.add_special_tokens(special_tokens)
    tokenizer.save(str(directory / "tokenizer.json"))
    (directory / "1_Pooling").mkdir()
    (directory / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_mean_tokens": True}), "utf-8")
    return directory


def test_cased_encoder_keeps_case_while_the_lexicon_ignores_it(tiny_model, cased_encoder, tmp_path):
    (tmp_path / "lexicon.csv").write_text("word,weight\nab,5\n", "utf-8")
    model = tiny_model(
        "bert_lexicon_bilstm_attention", encoder=cased_encoder, lexicon=tmp_path / "lexicon.csv"
    )
    outputs = [model.get_layer("wordpiece").output[0], model.get_layer("lexicon").output]
    ids, weights = keras.Model(model.input, outputs)(tf.constant(["ab ＡＢ"]))
    tokens = model.get_layer("wordpiece").vocabulary.split("\n")
    assert [tokens[token_id] for token_id in ids] == ["[CLS]", "ab", "AB", "[SEP]"]
    assert weights.numpy().tolist() == [1, 5, 5, 1]


def test_word_graph_ignores_case_beside_a_cased_encoder(tiny_model, cased_encoder):
    model = tiny_model("bert_gcn", encoder=cased_encoder, corpus=["AB 今天", "ab 电影"])
    assert model.get_layer("vocabulary").entries == "\nab"
    ids = keras.Model(model.input, model.get_layer("vocabulary").output)(tf.constant(["Ab AB ab"]))
    assert ids.numpy().tolist() == [1, 1, 1]


@pytest.mark.slow
def test_token_graph_has_no_edges_from_contact_details(tiny_model):
    def count_edges(suffix):
        model = tiny_model("bert_text_level_gcn", corpus=["今天开心" + suffix] * 2)
        return model.get_layer("message_passing").edges

    assert count_edges(" ab@cd.ab") == count_edges("") < count_edges(" ab")


@pytest.mark.slow
def test_unigram_model_gives_one_result_by_every_route(tiny_model, unigram_encoder, toy_posts, tmp_path):
    model = tiny_model("bert", encoder=unigram_encoder, max_length=12, fgm_epsilon=0.25)
    model.fit(*toy_posts, verbose=0)
    texts = ["", "今天开心 Ab①", "电影失望" * 8 + "今天开心" * 8]
    expected = np.concatenate([model.predict([text], verbose=0) for text in texts])
    assert np.abs(expected[2] - model.predict(texts[2:], verbose=0, truncate=True)).max() > 1e-3

    model.save(tmp_path / "model.keras")
    zoo.load(tmp_path / "model.keras").export(tmp_path / "1")
    assert find_disallowed_ops(load_meta_graph(tmp_path / "1")) == set()
    actual = predict_with_cpp_loader(tmp_path / "1", [text.encode() for text in texts])
    np.testing.assert_allclose(actual, expected, atol=1e-5)
