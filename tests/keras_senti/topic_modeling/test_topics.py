import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score
from typer.testing import CliRunner

import keras_senti
from data_builders.aspects.lexicon import read_aspects
from data_builders.errors import InputError
from keras_senti.cli import app
from keras_senti.topic_modeling.coherence import compute_coherences
from keras_senti.topic_modeling.methods import METHODS
from keras_senti.topic_modeling.methods_paragraph import describe_method
from keras_senti.translation import Translator

SUBJECTS = {
    "电影": "电影 导演 演员 剧情 票房 镜头",
    "天气": "天气 下雨 气温 台风 晴天 降温",
    "餐厅": "餐厅 火锅 米饭 厨师 菜单 面条",
    "比赛": "比赛 足球 教练 冠军 球迷 进球",
    "手机": "手机 屏幕 电池 充电 信号 像素",
    "学校": "学校 考试 老师 作业 课堂 宿舍",
}


@pytest.fixture(scope="module")
def posts():
    """360 posts on six subjects, and one whose only word occurs nowhere else."""
    generator = np.random.default_rng(0)
    subjects = generator.choice(list(SUBJECTS), 360)
    texts = ["，".join(generator.choice(SUBJECTS[subject].split(), 4, replace=False)) for subject in subjects]
    texts = [f"{text}，@小王 13800138000" for text in texts]
    return pd.DataFrame({"text": [*texts, "孤本"], "subject": [*subjects, None]})


@pytest.fixture
def without_gensim(monkeypatch):
    for name in "gensim", "gensim.models", "gensim.corpora":
        monkeypatch.setitem(sys.modules, name, None)


def test_command_recovers_subjects_and_their_count_without_gensim(posts, tmp_path, without_gensim):
    posts.to_csv(tmp_path / "posts.csv", index=False)
    output_directory = tmp_path / "out"
    arguments = ["topics", str(tmp_path / "posts.csv"), "--out", str(output_directory), "--sample", "200"]
    result = CliRunner().invoke(app, [*arguments, "--language", "en"], catch_exceptions=False)
    assert result.exit_code == 0

    aspects = read_aspects(output_directory / "aspects.yaml")
    assert set(map(frozenset, aspects.values())) == {frozenset(words.split()) for words in SUBJECTS.values()}
    assigned = pd.read_csv(output_directory / "topic_posts.csv")
    assert assigned["topic"].isna().tolist() == posts["subject"].isna().tolist()
    nmi = normalized_mutual_info_score(assigned["subject"][:-1], assigned["topic_name"][:-1])
    assert nmi == pytest.approx(1)
    typical_posts = (output_directory / "typical_posts.csv").read_text("utf-8")
    assert "火锅" in typical_posts
    assert "小王" not in typical_posts and "138" not in typical_posts
    assert next(iter(aspects)) in (output_directory / "topics.svg").read_text("utf-8")

    metrics = pd.read_csv(output_directory / "topic_coherence.csv")
    assert metrics.set_index("topics")["selected"].to_dict() == {
        count: count == 6 for count in metrics["topics"]
    }
    assert "Number of topics" in (output_directory / "topic_coherence.svg").read_text("utf-8")
    methods = (output_directory / "methods.txt").read_text("utf-8")
    assert "clustered into 6 topics by non-negative matrix factorization" in methods
    assert "selected from 6, 8, 10" in methods
    for text in result.output, methods:
        assert "1 of 361 posts (0.3%) have no word of the vocabulary" in text


def test_edited_lexicon_is_replaced_only_with_overwrite(posts, tmp_path):
    keras_senti.topics(posts, tmp_path, count=6, sample=70)
    keras_senti.topics(posts, tmp_path, count=5, sample=70)
    assert len(read_aspects(tmp_path / "aspects.yaml")) == 5
    (tmp_path / "aspects.yaml").write_text("价格: [涨价]\n", "utf-8")
    with pytest.raises(InputError, match="yaml was modified"):
        keras_senti.topics(posts, tmp_path, count=6)
    assert read_aspects(tmp_path / "aspects.yaml") == {"价格": ["涨价"]}
    keras_senti.topics(posts, tmp_path, count=6, sample=70, overwrite=True)
    assert len(read_aspects(tmp_path / "aspects.yaml")) == 6


@pytest.mark.parametrize("options", [{"method": "lda"}, {"method": "lda_bert"}, {"compare": True}])
def test_lda_without_gensim_raises_before_reading(options, without_gensim):
    with pytest.raises(InputError, match="requires gensim"):
        keras_senti.topics("missing.csv", **options)


def test_coherence_matches_gensim():
    models, corpora = pytest.importorskip("gensim.models"), pytest.importorskip("gensim.corpora")
    generator, words = np.random.default_rng(0), [f"w{index}" for index in range(200)]
    tokens = [generator.choice(words, length).tolist() for length in [*[3, 8] * 100, 110, 300]]
    keyword_sets = [[words[:10], words[5:12]], [words[50:53]]]
    expected = [
        models.CoherenceModel(
            topics=topics, texts=tokens, dictionary=corpora.Dictionary(tokens), processes=1
        ).get_coherence()
        for topics in keyword_sets
    ]
    assert compute_coherences(tokens, keyword_sets) == pytest.approx(expected)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_method_has_a_distinct_description(language):
    assert len({describe_method(method, Translator(language)) for method in METHODS}) == len(METHODS)


@pytest.mark.slow
def test_every_method_runs_and_row_order_is_irrelevant(posts, tiny_encoder, monkeypatch):
    pytest.importorskip("gensim")
    monkeypatch.setattr("keras_senti.topic_modeling.networks._EPOCHS", 20)
    options = {"count": 6, "method": "lda_bert", "encoder": tiny_encoder, "sample": 120}
    result = keras_senti.topics(posts, compare=True, subject="subject", **options)
    metrics = result.comparison.set_index("method")
    assert list(metrics.index) == list(METHODS)
    assert metrics.notna().all().all()
    assert metrics.loc["nmf", ["nmi", "purity"]].tolist() == pytest.approx([1, 1])
    assert metrics.loc["bert", "coherence"] < metrics.loc["nmf", "coherence"]  # the encoder is random
    pd.testing.assert_frame_equal(keras_senti.topics(posts[::-1], **options).table, result.table)


def test_too_few_posts_raise(posts):
    with pytest.raises(InputError, match="50 topics need 500 distinct posts"):
        keras_senti.topics(posts, count=50)
    with pytest.raises(InputError, match="topic modeling needs at least 10"):
        keras_senti.topics(posts.head(2))
