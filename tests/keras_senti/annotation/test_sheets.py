import pandas as pd
import pytest

import keras_senti
from data_builders.coders import list_label_columns
from data_builders.errors import InputError
from data_builders.io.writing import write_table
from data_builders.labels import POLARITIES
from data_builders.posts import ReadOptions
from keras_senti.annotation.evaluation import evaluate_sheet
from keras_senti.annotation.sheets import compute_post_keys, match_post_keys, read_sheets
from keras_senti.metrics.proportions import ProportionEstimator
from keras_senti.preprocessing.filters import FilterOptions
from keras_senti.preprocessing.loading import load_posts
from keras_senti.preprocessing.selection import select_analysis_posts, select_posts


def draw_labelled_sheet(posts, size=400, **options):
    sheet = keras_senti.sample(posts, size=size, **options)
    return sheet.assign(label=sheet["text"].map(posts.set_index("text")["true_label"]))


def evaluate(posts, sources, label_map=None, seen_texts=(), **filters):
    selection = select_posts(load_posts(posts, ReadOptions()), FilterOptions.parse(**filters))
    personal = select_analysis_posts(selection.posts, include_news=False)
    sheet = read_sheets(sources)
    personal = personal.assign(stage="all", cluster=personal.index, key=match_post_keys(sheet, selection))
    estimator = ProportionEstimator.fit(personal, POLARITIES)
    seen_mask = personal["text"].isin(seen_texts)
    return evaluate_sheet(sheet, personal, list(POLARITIES), estimator, label_map, seen_mask=seen_mask)


def remove_positions(sheet):
    """Return `sheet` with the keys that 0.3.0 wrote."""
    return sheet.assign(key=sheet["key"].str.partition("-")[0])


@pytest.fixture(scope="module")
def sheet(posts):
    return draw_labelled_sheet(posts)


def test_post_keys_are_those_of_saved_sheets():
    posts = pd.DataFrame({"text": ["太贵 了"], "time": pd.to_datetime(["2024-03-01 10:00"])})
    assert compute_post_keys(posts).tolist() == ["k2befed9488c5"]


@pytest.mark.slow
def test_report_gives_accuracy_and_corrects_each_stage(posts, sheet, tmp_path):
    is_correct = sheet["label"] == sheet["text"].map(posts.set_index("text")["sentiment"])
    labels = sheet["label"].replace({"negative": "负面", "neutral": " Neutral"}).where(sheet.index < 380)
    write_table(sheet.assign(label=labels).sort_values("text"), tmp_path / "sheet.xlsx")
    result = keras_senti.report(posts, labelled=tmp_path / "sheet.xlsx", stages="2024-03-10", language="en")

    assert result.tables["accuracy"].iloc[0][["posts", "accuracy"]].tolist() == [380, is_correct[:380].mean()]
    personal = result.posts.query("kind == 'personal'")
    is_negative = personal["true_label"] == "negative"
    expected = is_negative.groupby(personal["stage"]).mean().to_dict() | {"Whole period": is_negative.mean()}
    corrected = result.tables["corrected"].query("label == 'negative'")
    assert len(corrected) == 3
    for row in corrected.itertuples():
        assert expected[row.stage] / 2 < row.low < expected[row.stage] < row.high


@pytest.mark.parametrize("column", ["text", "微博正文", "留言"])
def test_sheet_of_release_0_3_0_matches_posts_whose_text_is_now_repaired(posts, column, tmp_path):
    source = posts[posts["sentiment"] != "neutral"].head(60)
    source = source.assign(text=source["text"] + "<br>太贵&amp;太慢", author="路过的猫")
    sheet = source[["text"]].assign(label=source["true_label"], key=compute_post_keys(source))
    source = source.assign(text="路过的猫：" + source["text"]).rename(columns={"text": column})
    source.to_csv(tmp_path / "crawl.csv", index=False)
    evaluation = evaluate(tmp_path / "crawl.csv", sheet)
    assert (evaluation.labelled_count, evaluation.unused_row_count) == (60, 0)


def test_sheet_corrects_only_posts_within_its_population(posts, sheet):
    partial_sheet = draw_labelled_sheet(posts, until="2024-03-12")
    assert evaluate(posts, sheet, until="2024-03-10").corrected is not None
    assert evaluate(posts, partial_sheet).uncorrected_reason == "partial_population"
    assert evaluate(posts, partial_sheet, since="2024-03-09").uncorrected_reason == "partial_population"


@pytest.mark.parametrize(
    "skip_rows",
    [
        lambda sheet, mask: sheet.assign(label=sheet["label"].mask(mask)),
        lambda sheet, mask: remove_positions(sheet.assign(label=sheet["label"].mask(mask))),
        lambda sheet, mask: sheet.assign(label=sheet["label"].mask(mask)).sort_values("label"),
        lambda sheet, mask: sheet.assign(label=sheet["label"].mask(mask, "unsure")),
        lambda sheet, mask: sheet[~mask],
    ],
    ids=["blank", "blank_without_positions", "blank_and_sorted", "mapped_to_nothing", "deleted"],
)
def test_sheet_with_gaps_gives_accuracy_and_no_correction(posts, sheet, skip_rows):
    label_map = {"unsure": "", "negative": "negative"}
    evaluation = evaluate(posts, skip_rows(sheet, sheet.index % 4 == 1), label_map)
    assert (evaluation.corrected, evaluation.uncorrected_reason) == (None, "gaps")
    assert (evaluation.labelled_count, evaluation.skipped_row_count) == (300, 100)


@pytest.mark.parametrize(
    "split",
    [
        lambda sheet: [remove_positions(sheet)],
        lambda sheet: [sheet[:150], sheet[150:]],
        lambda sheet: [sheet[::2], sheet[1::2]],
        lambda sheet: [sheet, sheet[:100]],
        lambda sheet: [pd.concat([sheet, sheet[:100]])],
        lambda sheet: [sheet.assign(label=sheet["label"].where(sheet.index % 2 == rest)) for rest in (0, 1)],
    ],
)
def test_merged_sheets_count_each_post_once(posts, sheet, split):
    pd.testing.assert_frame_equal(evaluate(posts, split(sheet)).corrected, evaluate(posts, sheet).corrected)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda sheet: sheet.assign(label=None), "label column is empty"),
        (lambda sheet: sheet.drop(columns="key"), "no key column"),
        (lambda sheet: sheet.head(10), "only 10 labelled rows"),
        (lambda sheet: sheet.assign(label=["negtive", *sheet["label"][1:]]), "'negtive'"),
        (lambda sheet: sheet.assign(label=sheet.index % 2), "--label-map"),
        (lambda sheet: pd.concat([sheet, sheet.assign(label="neutral")]), "different labels"),
        (lambda sheet: [sheet, sheet.assign(drawn_from=999)], "drawn_from differs"),
    ],
)
def test_invalid_sheet_is_rejected(posts, sheet, corrupt, message):
    with pytest.raises(InputError, match=message):
        evaluate(posts, corrupt(sheet))


def change_labels(sheet, rows):
    """Return the labels of `sheet`, each of `rows` with another polarity."""
    next_labels = sheet["label"].map(dict(zip(POLARITIES, [*POLARITIES[1:], POLARITIES[0]], strict=True)))
    return sheet["label"].mask(sheet.index.isin(rows), next_labels)


def test_list_label_columns_excludes_notes():
    coders = ["label", "label_2", "Label (张三)", "coder A", "标注员1", "标注2", "final_label", "最终标注"]
    others = ["text", "key", "label_notes", "labelled_by_model", "labeled by", "coder", "标注员", "标注说明"]
    assert list_label_columns(pd.DataFrame(columns=coders + others)) == coders


def test_coders_in_files_and_in_columns_give_the_same_agreement(posts, sheet, tmp_path):
    second_labels = change_labels(sheet, range(10)).where(sheet.index < 100)
    write_table(sheet, tmp_path / "first.csv")
    second_sheet = sheet.assign(label=second_labels.replace({"negative": "负面"}))
    write_table(second_sheet.sort_values("text"), tmp_path / "second.xlsx")
    for sources in sheet.assign(label_2=second_labels), [tmp_path / "first.csv", tmp_path / "second.xlsx"]:
        evaluation = evaluate(posts, sources)
        assert evaluation.agreement.pairs.loc[0, ["posts", "agreement"]].tolist() == [100, 0.9]
        assert evaluation.agreement.disagreements.reset_index()["key"].tolist() == sheet["key"][:10].tolist()
        assert evaluation.labelled_count == 400
    assert evaluation.agreement.disagreements.columns.tolist() == ["first.csv", "second.xlsx"]
    assert evaluate(posts, [tmp_path / "first.csv"] * 2).agreement is None


def test_disagreement_takes_the_final_label_then_the_majority_then_the_first_coder(posts, sheet):
    coded_sheet = sheet.assign(
        label=change_labels(sheet, [0, 1]),
        label_2=change_labels(sheet, [0, 2]),
        label_3=sheet["label"].where(sheet.index != 2),
        final_label=sheet["label"].where(sheet.index == 0),
    )
    evaluation = evaluate(posts, coded_sheet)
    assert evaluation.agreement.disagreements.reset_index()["label"].tolist() == sheet["label"][:3].tolist()
    assert len(evaluation.agreement.pairs) == 3
    assert evaluation.corrected.equals(evaluate(posts, sheet).corrected)


def test_peoples_labels_precede_a_language_models(posts, sheet):
    model_sheet = sheet.assign(label=change_labels(sheet, range(10)), labelled_by_model="some-llm")
    for sources in [model_sheet, sheet[:50]], model_sheet.assign(label_2=sheet["label"][:50]):
        evaluation = evaluate(posts, sources)
        assert evaluation.model_label_counts == {"some-llm": 350}
        assert evaluation.confusion.equals(evaluate(posts, sheet).confusion)
        assert evaluation.agreement.pairs.loc[0, "first_coder"].endswith("(some-llm)")


def test_training_rows_count_neither_as_validation_nor_as_gaps(posts, sheet):
    seen_texts = sheet["text"][:100]
    evaluation = evaluate(posts, sheet, seen_texts=seen_texts)
    assert (evaluation.labelled_count, evaluation.seen_row_count) == (300, 100)
    blanked_sheet = sheet.assign(label=sheet["label"][100:])
    assert evaluate(posts, blanked_sheet, seen_texts=seen_texts).corrected.equals(evaluation.corrected)
    with pytest.raises(InputError, match=r"trained on 400 of these rows.*another --seed"):
        evaluate(posts, sheet, seen_texts=sheet["text"])


def test_rows_that_a_model_chose_never_correct(posts, sheet):
    uncertain_sheet = draw_labelled_sheet(posts, 60, seed=5).drop(columns="drawn_from")
    uncertain_sheet = uncertain_sheet[~uncertain_sheet["text"].isin(sheet["text"])].assign(
        key=uncertain_sheet["key"].str.replace("-", "-u")
    )
    uncertain_sheet = uncertain_sheet.dropna()
    evaluation = evaluate(posts, uncertain_sheet)
    assert (evaluation.corrected, evaluation.uncorrected_reason) == (None, "not_random")
    for sources in [uncertain_sheet, sheet], pd.concat([uncertain_sheet, sheet]):
        evaluation = evaluate(posts, sources)
        assert evaluation.non_random_row_count == len(uncertain_sheet)
        assert evaluation.corrected.equals(evaluate(posts, sheet).corrected)
