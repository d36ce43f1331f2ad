import numpy as np
import pytest
from scipy.special import softmax

import zoo
from data_builders.errors import InputError
from zoo.classifiers.heads import compute_ngram_features, replace_head, update_head

pytestmark = pytest.mark.slow
TEXTS = ["今天开心", "这个手机失望", "服务不一般"]


def assert_update_matches_formula(model):
    generator = np.random.default_rng(0)
    vectors, logits = model.embed_texts(TEXTS), np.log(model.predict(TEXTS, verbose=0))
    kernel, bias = (
        generator.normal(size=(vectors.shape[1], logits.shape[1])),
        generator.normal(size=logits.shape[1]),
    )
    expected_logits, ngram_table = 0.5 * logits + vectors @ kernel + bias, None
    if (features := compute_ngram_features(model, TEXTS)) is not None:
        ngram_table = generator.normal(size=(features.shape[1], logits.shape[1]))
        expected_logits += features @ ngram_table
    update_head(model, 0.5, kernel, bias, ngram_table)
    expected = softmax(expected_logits, 1)
    np.testing.assert_allclose(model.predict(TEXTS, verbose=0), expected, atol=1e-4)


def test_replaced_head_keeps_the_vectors_and_survives_saving(tmp_path):
    original = zoo.pretrained("weibo_polarity")
    model = replace_head(original, list("abcd"))
    assert (model.labels, len(original.labels)) == (list("abcd"), 3)
    np.testing.assert_array_equal(model.predict(TEXTS, verbose=0), np.full((3, 4), 0.25))
    np.testing.assert_allclose(model.embed_texts(TEXTS), original.embed_texts(TEXTS), atol=1e-6)
    assert compute_ngram_features(model, ["很长" * 200, ""]).count_nonzero(axis=1)[0] > 0
    assert_update_matches_formula(model)
    model.save(tmp_path / "model.keras")
    reloaded = zoo.load(tmp_path / "model.keras")
    np.testing.assert_allclose(reloaded.predict(TEXTS, verbose=0), model.predict(TEXTS, verbose=0), atol=1e-6)


def test_update_composes_with_a_calibrated_sigmoid_head(tiny_model):
    pytest.importorskip("gensim")
    model = tiny_model("cnn", labels=["a", "b"])
    assert model.get_head().units == 1
    model.get_layer("probabilities").set_weights([np.array(2.0), np.array([0.3, -0.3])])
    assert_update_matches_formula(model)


def test_mixture_has_no_head_to_replace(tiny_model):
    with pytest.raises(InputError, match="no single linear head"):
        replace_head(tiny_model("bert_text_level_gcn"), ["a", "b"])
