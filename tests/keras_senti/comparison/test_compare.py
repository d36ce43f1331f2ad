import re
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import keras_senti
import zoo
from data_builders.errors import InputError
from data_builders.io.outputs import OutputDirectory
from keras_senti.cli import app
from keras_senti.comparison import runs
from keras_senti.comparison.plan import plan_configurations, resolve_model_names
from keras_senti.comparison.typesetting import format_latex, format_markdown


@pytest.fixture(scope="module")
def posts(toy_posts, tmp_path_factory):
    file = tmp_path_factory.mktemp("posts") / "posts.csv"
    pd.DataFrame(dict(zip(["text", "label"], toy_posts, strict=True))).to_csv(file, index=False)
    return file


@pytest.fixture(scope="module")
def options(tiny_encoder):
    return {"encoder": str(tiny_encoder), "encoder_layers": 1, "epochs": 1, "encoder_learning_rate": 3e-3}


@pytest.fixture(scope="module")
def comparison(posts, options, tmp_path_factory):
    out = tmp_path_factory.mktemp("comparison")
    return out, keras_senti.compare("bert", posts, out, seeds=2, **options)


@pytest.fixture
def trained_runs(monkeypatch):
    """The `(model, seed)` of each run, with training replaced by random predictions. `gru` fails."""
    trained_runs = []

    def predict_randomly(run, checkpoint_directory):
        trained_runs.append((run.configuration.model, run.seed))
        if run.configuration.model == "gru":
            raise MemoryError("no room\nleft")
        predicted = np.random.default_rng(len(trained_runs)).integers(3, size=len(run.splits.test)).tolist()
        names = "posts_per_second", "validation_macro_f1", "parameters", "training_seconds"
        return dict.fromkeys(names, 1) | {"predicted": predicted}

    monkeypatch.setattr(runs.Run, "_run_model", predict_randomly)
    return trained_runs


@pytest.mark.slow
def test_writes_every_table_with_the_baseline_and_keeps_no_weights(comparison):
    out, table = comparison
    assert table[["model", "seeds"]].to_numpy().tolist() == [["tfidf_baseline", 1], ["bert", 2]]
    assert table["macro_f1"][0] == 1
    assert table["gap_to_best"][1] == pytest.approx(table["macro_f1"][1] - 1)
    by_seed = pd.read_csv(out / "runs.csv").query("model == 'bert'")["macro_f1"]
    row = pd.read_csv(out / "comparison.csv").iloc[1]
    assert (row["macro_f1"], row["macro_f1_sd"]) == pytest.approx((by_seed.mean(), by_seed.std()))
    assert f"{by_seed.mean():.3f} ± {by_seed.std():.3f}" in (out / "comparison.md").read_text("utf-8")
    assert r"tfidf\_baseline & 1 & 1.000" in (out / "comparison.tex").read_text("utf-8")
    assert (out / "comparison.png").read_bytes().startswith(b"\x89PNG")
    assert [file.suffix for file in (out / "runs").glob("[!.]*")] == [".json"] * 3


@pytest.mark.slow
def test_run_has_the_same_metrics_as_train(comparison, posts, options, tmp_path):
    trained = keras_senti.train("bert", posts, tmp_path, seed=1, **options)
    run = pd.read_csv(comparison[0] / "runs.csv").iloc[-1]
    for name in "accuracy", "macro_f1", "weighted_precision":
        assert run[name] == pytest.approx(trained["test"][name])
    assert run["validation_macro_f1"] == pytest.approx(trained["validation"]["macro_f1"])


@pytest.mark.slow
def test_only_new_seeds_settings_and_data_are_trained(comparison, posts, options, trained_runs, tmp_path):
    out = shutil.copytree(comparison[0], tmp_path / "out")
    pd.testing.assert_frame_equal(keras_senti.compare("bert", posts, out, seeds=2, **options), comparison[1])
    assert trained_runs == []
    keras_senti.compare("bert", posts, out, seeds=3, **options)
    keras_senti.compare("bert", posts, out, dropout=0.3, **options)
    keras_senti.compare("bert", posts, out, limit=30, **options)
    assert trained_runs == [("bert", 2), ("bert", 0), ("bert", 0)]


@pytest.mark.slow
def test_edited_lexicon_or_encoder_invalidates_the_cached_run(posts, tiny_encoder, trained_runs, tmp_path):
    lexicon, encoder = tmp_path / "lexicon.csv", shutil.copytree(tiny_encoder, tmp_path / "encoder")
    lexicon.write_text("word,weight\n开心,5\n", "utf-8")

    def count_trained_runs():
        keras_senti.compare(
            "bert_lexicon_bilstm_attention", posts, tmp_path / "out", lexicon=lexicon, encoder=encoder
        )
        return len(trained_runs)

    assert [count_trained_runs(), count_trained_runs()] == [1, 1]
    lexicon.write_text("word,weight\n开心,6\n", "utf-8")
    assert count_trained_runs() == 2
    weights = encoder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert count_trained_runs() == 3


def test_input_and_users_files_are_not_replaced(posts, trained_runs, tmp_path):
    data = shutil.copy(posts, tmp_path / "runs.csv")
    with pytest.raises(InputError, match=r"runs\.csv is an input"):
        keras_senti.compare("textcnn", data, tmp_path, overwrite=True)
    with pytest.raises(InputError, match=r"runs\.csv exists"):
        keras_senti.compare("textcnn", posts, tmp_path)
    assert data.read_bytes() == posts.read_bytes()
    assert trained_runs == []


@pytest.mark.slow
def test_failed_model_is_reported_and_retried_without_losing_others(posts, trained_runs, tmp_path):
    command = ["compare", "gru", "textcnn", "--data", str(posts), "--out", str(tmp_path), "--seeds", "2"]
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 1
    assert "gru failed: MemoryError: no room left" in result.stderr
    assert "gru failed" in (tmp_path / "comparison.md").read_text("utf-8")
    assert pd.read_csv(tmp_path / "comparison.csv")["seeds"].tolist() == [1, 0, 2]
    CliRunner().invoke(app, command)
    assert trained_runs == [("gru", 0), ("textcnn", 0), ("gru", 1), ("textcnn", 1), ("gru", 0), ("gru", 1)]


@pytest.mark.slow
def test_sweeps_vary_one_option_at_a_time_and_share_equal_runs(posts, trained_runs, tmp_path):
    arguments = "--sweep dropout=0.2,0.6 --sweep encoder-layers=1，2 --dropout 0.2 --encoder-layers 1".split()  # noqa: SIM905
    command = ["compare", "textcnn", "bert", "--data", str(posts), "--out", str(tmp_path), *arguments]
    assert CliRunner().invoke(app, command).exit_code == 0
    table = pd.read_csv(tmp_path / "comparison.csv")
    assert (table["model"] + " " + table["setting"]).tolist()[1:] == [
        "textcnn dropout=0.2",
        "textcnn dropout=0.6",
        "bert dropout=0.2",
        "bert dropout=0.6",
        "bert encoder_layers=1",
        "bert encoder_layers=2",
    ]
    assert len(trained_runs) == 5


def test_paper_name_expands_to_its_models():
    assert resolve_model_names("bert_fgm_bigru") == ["bert_fgm_bigru"]
    assert len(resolve_model_names(["paper:bert_fgm_bigru", "gru"])) == 11
    assert resolve_model_names("bert_lexicon_bilstm_cnn") == resolve_model_names(
        "paper:bert_lexicon_bilstm_cnn"
    )
    assert {zoo.entry(name).paper.name for name in resolve_model_names("paper:bert_text_level_gcn")} == {
        "bert_text_level_gcn"
    }


def test_option_is_passed_to_the_models_that_accept_it():
    configurations = plan_configurations(
        ["textcnn", "bert"], {"encoder_layers": 2, "epochs": 1}, {"min_count": np.arange(1, 2)}
    )
    assert [configuration.options for configuration in configurations] == [
        {"epochs": 1, "min_count": 1},
        {"encoder_layers": 2, "epochs": 1},
    ]
    assert type(configurations[0].options["min_count"]) is int


@pytest.mark.parametrize(
    ("models", "arguments", "message"),
    [
        (["textcnn", "bigur"], {}, "Did you mean bigru"),
        ([], {}, "No model given"),
        (["textcnn"], {"encoder_layers": 2}, "Unknown option 'encoder_layers'"),
        (["textcnn"], {"seeds": 0}, "at least 1"),
        (["textcnn"], {"seed": 1}, "--seeds 3"),
        (["textcnn"], {"sweep": {"dropout": 0.2}}, "list of values"),
        (["textcnn"], {"sweep": {"dropout": [0.2, 6]}}, "dropout must be from 0"),
    ],
)
def test_invalid_arguments_raise_before_training(models, arguments, message, posts, tmp_path):
    with pytest.raises(InputError, match=message):
        keras_senti.compare(models, posts, tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()


def test_missing_gensim_raises_before_any_work(posts, trained_runs, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(InputError, match="requires gensim"):
        keras_senti.compare(["textcnn", "word2vec_bigru"], posts, tmp_path / "out")
    with pytest.raises(InputError, match="requires gensim"):
        keras_senti.train("word2vec_bigru", posts, tmp_path / "out")
    assert trained_runs == [] and not (tmp_path / "out").exists()


def test_locked_output_directory_raises(posts, tmp_path):
    with (
        OutputDirectory(tmp_path, "compare").lock(),
        pytest.raises(InputError, match="locked by another process"),
    ):
        keras_senti.compare("textcnn", posts, tmp_path)


@pytest.mark.slow
def test_setting_is_escaped_in_markdown_and_latex(comparison):
    table = comparison[1].assign(setting=["", r"lexicon=C:\input|<b>_50%&$.csv"])
    assert r"| bert lexicon=C:\\input\|\<b\>\_50%\&\$.csv |" in format_markdown(table, "")
    latex = format_latex(table, "")
    assert r"\input" not in latex
    assert (
        len({len(re.findall(r"(?<!\\)&", line)) for line in latex.splitlines() if line.endswith(r"\\")}) == 1
    )
