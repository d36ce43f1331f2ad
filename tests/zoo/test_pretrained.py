import csv
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zoo
from data_builders.errors import InputError
from keras_senti.metrics import classification
from keras_senti.scoring.scorer import score_texts

ROOT = Path(__file__).parents[2]
NEGATIONS = list(csv.DictReader((ROOT / "benchmarks" / "negations.csv").read_text("utf-8").splitlines()))


@pytest.fixture(scope="module")
def model():
    return zoo.pretrained("weibo_polarity")


def test_every_model_has_a_card_and_weights_total_under_40_mb():
    files = sorted((ROOT / "zoo" / "pretrained").glob("*.keras"))
    assert [file.stem for file in files] == ["weibo_emotion", "weibo_polarity"]
    assert all(file.with_suffix(".md").is_file() for file in files)
    assert sum(file.stat().st_size for file in files) < 40_000_000


def test_unknown_name_raises_with_nearest_name():
    with pytest.raises(InputError, match="Did you mean weibo_polarity"):
        zoo.pretrained("weibo-polarity")


@pytest.mark.slow
def test_polarity_model_labels_plain_posts_and_emoticons(model):
    expected = {
        "等了两个小时还没人管,气死我了": "negative",
        "[怒]": "negative",
        "会议将于周五上午九点在三楼举行": "neutral",
        "终于拿到录取通知书了,太高兴了": "positive",
        "👍👍": "positive",
    }
    assert model.labels == ["negative", "neutral", "positive"]
    assert score_texts(list(expected), model)["sentiment"].tolist() == list(expected.values())


@pytest.mark.slow
def test_polarity_model_ignores_video_captions_and_stores_no_seen_posts(model):
    plain, captioned = model.predict(["今天去看了展览", "今天去看了展览 L开心小王的微博视频"], verbose=0)
    np.testing.assert_allclose(captioned, plain, atol=1e-6)
    assert len(model.seen_posts) == 0


@pytest.mark.slow
def test_emotion_model_labels_plain_posts():
    expected = {
        "等了两个小时还没人管,气死我了": "angry",
        "半夜楼道里有脚步声,我好害怕": "fear",
        "终于拿到录取通知书了,太高兴了": "happy",
        "会议将于周五上午九点在三楼举行": "neutral",
        "养了十年的猫走了,好难过": "sad",
        "天哪,居然还有这种事,太震惊了": "surprise",
    }
    model = zoo.pretrained("weibo_emotion")
    assert model.labels == list(expected.values())
    assert score_texts(list(expected), model)["sentiment"].tolist() == model.labels


@pytest.mark.slow
def test_new_labels_replace_the_head_and_keep_the_body(model):
    texts = ["支持延迟退休", "坚决反对"]
    new_model = zoo.pretrained("weibo_polarity", labels=["favor", "against"])
    assert new_model.labels == ["favor", "against"]
    np.testing.assert_allclose(new_model.predict(texts, verbose=0), 0.5)
    np.testing.assert_allclose(new_model.embed_texts(texts), model.embed_texts(texts), atol=1e-6)


@pytest.mark.slow
def test_polarity_model_reaches_95_percent_on_negations(model):
    predicted_labels = score_texts([row["text"] for row in NEGATIONS], model)["sentiment"]
    assert (predicted_labels == [row["label"] for row in NEGATIONS]).mean() >= 0.95


def test_training_phrases_share_no_word_or_frame_with_test_negations():
    phrases = tomllib.loads((ROOT / "scripts" / "pretraining" / "phrases.toml").read_text("utf-8"))
    words = [word for words in phrases["words"].values() for word in words.split()]
    frames = phrases["frames"]["negating"].split()
    generated = {frame.format(word) for frame in frames for word in words}
    assert not [row for row in NEGATIONS if row["text"].endswith((*words, *generated))]
    assert not [row for row in NEGATIONS for frame in frames if frame.partition("{}")[0] in row["text"]]


@pytest.mark.slow
def test_polarity_model_is_calibrated_on_unseen_events(model, real_data):
    posts = pd.read_csv(real_data / "weibo_opinions" / "test.csv")
    true_labels = pd.Index(model.labels).get_indexer(posts["polarity"])
    probabilities = model.predict(posts["text"], verbose=0)
    assert classification.compute_calibration_error(true_labels, probabilities) < 0.06
    assert abs(np.mean(probabilities.argmax(1) == 0) - np.mean(true_labels == 0)) < 0.05
