import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import keras_senti
import zoo
from data_builders.errors import InputError
from keras_senti.cli import app
from keras_senti.distillation import teacher as teacher_module
from keras_senti.distillation.embeddings import initialize_embeddings_from_teacher
from keras_senti.distillation.teacher import Teacher
from keras_senti.distillation.teacher_data import load_model_data, load_run_data
from keras_senti.distillation.trade_off import compute_operating_points, select_operating_point
from keras_senti.scoring.loading import load_model
from keras_senti.scoring.scorer import ModelScorer
from keras_senti.training.labelled_data import DataSource
from keras_senti.training.run_directory import read_json
from keras_senti.training.splits import load_splits
from zoo.layers.inspection import find_encoder_embedding
from zoo.text.cleaning import Clean


@pytest.fixture(scope="module")
def directory(tmp_path_factory, toy_posts, tiny_encoder):
    """Holds a trained `teacher`, its `labelled.csv`, and a `crawl.csv` that repeats each labelled post."""
    directory = tmp_path_factory.mktemp("distill")
    texts, labels = toy_posts
    pd.DataFrame({"text": texts, "label": labels}).to_csv(directory / "labelled.csv", index=False)
    crawl = [f"{text}?? http://t.cn/a" for text in texts] + [f"{text}abc" for text in texts[:40]]
    pd.DataFrame({"text": crawl}).to_csv(directory / "crawl.csv", index=False)
    options = {"encoder_layers": 1, "encoder_learning_rate": 1e-2, "learning_rate": 1e-2, "batch_size": 4}
    keras_senti.train(
        "bert", directory / "labelled.csv", directory / "teacher", encoder=tiny_encoder, epochs=8, **options
    )
    return directory


@pytest.mark.slow
def test_weak_student_defers_to_its_teacher(directory, tmp_path):
    arguments = [directory / "teacher", directory / "crawl.csv", "--out", tmp_path, "--max-loss", 0]
    weak_options = ["--learning-rate", 1e-9, "--epochs", 1, "--buckets", 101]
    result = CliRunner().invoke(app, ["distill", *map(str, arguments + weak_options)], catch_exceptions=False)
    assert "selected" in result.output and "cascade minus the teacher" in result.output

    metrics, teacher_metrics = (
        read_json(tmp_path / "metrics.json"),
        read_json(directory / "teacher" / "metrics.json"),
    )
    assert metrics["unlabelled_posts"] == 40  # no copy of a held-out post is among them
    assert metrics["validation"]["macro_f1"] >= teacher_metrics["validation"]["macro_f1"] > 0.9
    assert metrics["against_teacher"]["student"]["difference"] < -0.2
    assert load_model(tmp_path).record.options["threshold"] == metrics["threshold"] > 0
    assert load_model(tmp_path / "student").name == "student"
    with pytest.raises(InputError, match="is a cascade"):
        keras_senti.distill(tmp_path, directory / "crawl.csv", tmp_path / "again")


@pytest.mark.slow
def test_accurate_student_needs_no_cascade(directory, tmp_path):
    options = {"epochs": 6, "batch_size": 8, "learning_rate": 1e-2, "buckets": 1009}
    metrics = keras_senti.distill(
        directory / "teacher", directory / "crawl.csv", tmp_path, limit=30, **options
    )
    assert (metrics["unlabelled_posts"], metrics["left_out"]["unlabelled posts over --limit"]) == (30, 10)
    assert metrics["test"]["accuracy"] > 0.9
    assert load_model(tmp_path).name == "student"


@pytest.mark.slow
def test_interrupted_teacher_scores_no_post_twice(directory, toy_posts, tmp_path, monkeypatch):
    texts, scored_texts = toy_posts[0][:25], []
    teacher = Teacher(directory / "teacher", tmp_path)
    predict, interruptions = teacher.model.predict, [KeyboardInterrupt]

    def predict_with_one_interruption(chunk):
        if len(scored_texts) == 10 and interruptions:
            raise interruptions.pop()
        scored_texts.extend(chunk)
        return predict(chunk, verbose=0)

    monkeypatch.setattr(teacher_module, "CHUNK_SIZE", 10)
    monkeypatch.setattr(ModelScorer, "predict_proba", staticmethod(predict_with_one_interruption))
    with pytest.raises(KeyboardInterrupt):
        teacher.predict_proba(texts)
    probabilities = Teacher(directory / "teacher", tmp_path).predict_proba(texts[::-1] * 2)
    assert sorted(scored_texts) == sorted(texts)
    np.testing.assert_allclose(probabilities, predict(texts[::-1] * 2, verbose=0), atol=1e-5)

    file = next(teacher.cache_directory.iterdir())
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(InputError, match=f"{file.name} is truncated or corrupt"):
        teacher.predict_proba(texts)


@pytest.mark.slow
def test_changed_data_and_replacing_the_teacher_raise(directory, tmp_path):
    teacher, crawl = directory / "teacher", directory / "crawl.csv"
    pd.read_csv(directory / "labelled.csv")[1:].to_csv(tmp_path / "changed.csv", index=False)
    with pytest.raises(InputError, match="not the posts that"):
        keras_senti.distill(teacher, crawl, tmp_path / "out", data=tmp_path / "changed.csv")
    with pytest.raises(InputError, match="--data"):
        keras_senti.distill(teacher, crawl, tmp_path / "out", data=tmp_path / "gone.csv")
    with pytest.raises(InputError, match="hold no post"):
        keras_senti.distill(teacher, directory / "labelled.csv", tmp_path / "out")
    with pytest.raises(InputError, match="at least 0"):
        keras_senti.distill(teacher, crawl, tmp_path / "out", max_loss=-1)
    with pytest.raises(InputError, match="at least 1"):
        keras_senti.distill(teacher, crawl, tmp_path / "out", limit=0)
    shutil.copytree(teacher, tmp_path / "student")
    for out in tmp_path, tmp_path / "student":
        with pytest.raises(InputError, match=r"model\.keras is an input"):
            keras_senti.distill(tmp_path / "student", crawl, out, overwrite=True)


@pytest.mark.slow
def test_splits_are_reproduced_with_the_teachers_cleaning_rules(directory, monkeypatch):
    teacher, source = load_model(directory / "teacher"), DataSource.from_data(directory / "labelled.csv")
    expected = load_splits(source)
    initialize = Clean.__init__
    monkeypatch.setattr(
        Clean, "__init__", lambda self, **kwargs: initialize(self, **kwargs | {"noise": "今天|天气"})
    )
    assert load_splits(source).fingerprint != expected.fingerprint
    assert load_run_data(directory / "teacher", teacher, None).splits.fingerprint == expected.fingerprint


@pytest.mark.slow
def test_teacher_without_a_run_is_measured_only_on_unseen_posts(directory, tmp_path):
    file, posts = directory / "teacher" / "model.keras", pd.read_csv(directory / "labelled.csv")
    pd.concat([posts, posts.assign(text=posts["text"] + "了")]).to_csv(tmp_path / "more.csv", index=False)
    teacher = load_model(file)
    splits = load_model_data("model.keras", teacher, tmp_path / "more.csv").splits
    assert len(splits.concatenate_posts()) == 2 * len(posts)
    assert not teacher.find_seen_posts([*splits.validation["text"], *splits.test["text"]]).any()
    with pytest.raises(InputError, match="Name some with --data"):
        keras_senti.distill(file, directory / "crawl.csv", tmp_path / "out")


def test_equal_teacher_embeddings_give_equal_student_embeddings(tiny_model):
    teacher, student = tiny_model("bert"), zoo.get("student", buckets=11)
    table, tokens = find_encoder_embedding(teacher), teacher.get_layer("wordpiece").vocabulary.split("\n")
    (vectors,) = table.get_weights()
    vectors[tokens.index("喜")] = vectors[tokens.index("欢")]
    table.set_weights([vectors])
    initialize_embeddings_from_teacher(student, teacher)
    rows = student.get_layer("characters").ids[list(map(ord, "喜欢难"))]
    first, second, other = student.get_layer("character_vectors").get_weights()[0][rows, :16]
    np.testing.assert_allclose(first, second, atol=1e-5)
    assert np.abs(first - other).max() > 0.1


def test_selected_threshold_is_the_lowest_within_max_loss():
    true_labels = np.arange(1000) % 2
    confidence = np.linspace(0.501, 0.999, 1000)[:, None]
    student = np.where(np.eye(2)[true_labels], confidence, 1 - confidence)
    student[:100] = student[:100, ::-1]  # wrong on its least confident tenth
    points = compute_operating_points(
        true_labels, student, np.eye(2)[true_labels], student_throughput=1000, teacher_throughput=10
    )
    assert [select_operating_point(points, max_loss)["passed_on"] for max_loss in (0, 5.5, 11)] == [
        0.1,
        0.05,
        0,
    ]
    assert select_operating_point(points, 0)["posts_per_second"] == pytest.approx(1000 / 11)
