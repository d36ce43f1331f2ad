import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import zoo
from data_builders.errors import InputError
from zoo.classifiers.aspects import FocalLoss
from zoo.classifiers.windows import Windows

pytestmark = pytest.mark.slow
TEXTS = ["电影失望", "今天开心,服务一般"]
IDS = [[1, 0, 0], [0, 3, 2]]


@pytest.fixture(scope="module")
def model(tiny_model):
    return tiny_model("bert_multi_aspect")


def test_every_label_format_gives_the_same_loss(model):
    dicts = [{"电影": "negative"}, {"服务": "neutral", "天气": "positive"}]
    names = np.array(model.labels)[IDS]
    losses = [
        model.evaluate(TEXTS, y, verbose=0)[0]
        for y in (IDS, names, pd.Series(map(tuple, names)), dicts, pd.DataFrame(dicts))
    ]
    losses.append(model.evaluate(tf.data.Dataset.from_tensors((TEXTS, names.tolist())), verbose=0)[0])
    true_class = np.take_along_axis(model.predict(TEXTS, verbose=0), np.array(IDS)[..., None], -1)
    np.testing.assert_allclose(losses, np.mean(-((1 - true_class) ** 2) * np.log(true_class)), rtol=1e-4)


def test_invalid_labels_and_options_are_rejected(model):
    with pytest.raises(InputError, match="no vector per post"):
        model.embed_texts(TEXTS)
    with pytest.raises(InputError, match="each of the 3 aspects"):
        model.fit(TEXTS, ["negative", "positive"])
    with pytest.raises(InputError, match="Unknown aspect '价格'"):
        model.fit(TEXTS, [{"价格": "negative"}, {}])
    with pytest.raises(InputError, match="sample_weight"):
        model.fit(TEXTS, IDS, class_weight={"none": 0.1})
    with pytest.raises(InputError, match="Pass aspects="):
        zoo.get("bert_pair_absa")


def test_focal_loss_equals_keras_focal_loss():
    probabilities = np.random.default_rng(0).dirichlet(np.ones(4), (2, 3)).astype("float32")
    expected = keras.losses.CategoricalFocalCrossentropy(alpha=1.0, gamma=2)(np.eye(4)[IDS], probabilities)
    assert float(FocalLoss(2)(np.array(IDS), probabilities)) == pytest.approx(float(expected), rel=1e-5)


def test_focal_loss_has_a_gradient_at_a_confident_error():
    logits = tf.Variable([[30.0, 0.0]])
    with tf.GradientTape() as tape:
        loss = FocalLoss(2)(tf.constant([1]), keras.activations.softmax(logits * 1))
    np.testing.assert_allclose(tape.gradient(loss, logits), [[1, -1]], atol=1e-4)


def test_pairs_match_transformers(tiny_model, tiny_encoder):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    model = tiny_model("bert_pair_absa", encoder_layers=2)
    pooled = keras.Model(model.inputs[0], model.get_layer("encoder_pooler").output)(tf.constant(TEXTS))
    second_sentences = [" ".join(words) for words in model.record.options["aspects"].values()]
    pairs = [[text, second] for text in TEXTS for second in second_sentences]
    tokens = transformers.BertTokenizer.from_pretrained(tiny_encoder)(
        pairs, padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        expected = transformers.BertModel.from_pretrained(tiny_encoder)(**tokens).pooler_output
    np.testing.assert_allclose(pooled, expected.numpy(), atol=1e-5)


def test_aspect_mentioned_in_one_window_is_not_diluted():
    windows = Windows(None, tf.constant([0, 0, 0, 1]), tf.constant([0.4, 0.4, 0.2, 1.0]))
    rows = [[1, 0, 0], [1, 0, 0], [0.1, 0.7, 0.2], [0.5, 0.2, 0.3]]
    np.testing.assert_allclose(windows.aggregate(tf.constant(rows)[:, None])[:, 0], rows[2:], atol=1e-6)
