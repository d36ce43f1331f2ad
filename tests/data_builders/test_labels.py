import pandas as pd
import pytest

from data_builders.errors import InputError
from data_builders.labels import POLARITIES, align_labels, infer_classes, normalize_labels, parse_mapping

NEG, NEU, POS = POLARITIES


def convert_to_list(series):
    return [None if pd.isna(value) else value for value in series]


@pytest.mark.parametrize(
    ("raw_labels", "expected"),
    [
        ([1, 1.0, " 1", "１", "+1", "1.0", "-0"], ["1"] * 6 + ["0"]),
        (["Happy ", "HAPPY", "happy.", "none"], ["happy"] * 3 + ["none"]),
        (["正面", "消极", "中性", "POS", "neg"], [POS, NEG, NEU, POS, NEG]),
        ([-1, "0", 1.0, None, " ", float("nan")], [NEG, NEU, POS, None, None, None]),
        ([0, 1], ["0", "1"]),
        ([-2, -1, 0, 1, 2], ["-2", "-1", "0", "1", "2"]),
        ([], []),
    ],
)
def test_normalize_labels_unifies_spellings(raw_labels, expected):
    assert convert_to_list(normalize_labels(raw_labels)) == expected


def test_one_mistyped_minus_does_not_make_zero_neutral():
    assert set(normalize_labels([0, 1] * 50 + [-1])) == {"0", "1", "-1"}


def test_invalid_labels_are_excluded_and_counted():
    raw_labels = pd.Series([1, 0, -1] * 30 + [None, "", "-", 10, -2], index=range(100, 195))
    labels, classes, excluded_counts = infer_classes(raw_labels)
    assert classes == [NEG, NEU, POS]
    assert excluded_counts == {"(blank)": 2, "-": 1, "10": 1, "-2": 1}
    assert labels.index.equals(raw_labels.index) and labels.count() == 90


def test_numbered_classes_are_in_numeric_order():
    assert infer_classes([10, 2, 1] * 2)[1] == ["1", "2", "10"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["正面", "pos", "?"], "only one class"),
        ([None], "no label"),
        ([0, 1, "pos", "neg"] * 2, "--label-map"),
    ],
)
def test_infer_classes_rejects_untrainable_labels(labels, message):
    with pytest.raises(InputError, match=message):
        infer_classes(labels)


def test_mapping_renames_merges_and_excludes():
    labels, classes, excluded_counts = infer_classes(
        [1, 2, 3, 5] * 2, parse_mapping("1=neg，2=负面,3=,5=pos")
    )
    assert convert_to_list(labels[:4]) == [NEG, NEG, None, POS]
    assert (classes, excluded_counts) == ([NEG, POS], {"3": 2})


def test_mapping_applies_to_codes_that_the_reader_converted():
    assert convert_to_list(align_labels(normalize_labels([-1, 0, 1]), POLARITIES, {"-1": NEU, "0": NEG})) == [
        NEU,
        NEG,
        POS,
    ]


@pytest.mark.parametrize("text", ["", "0", "=pos", "0=neg,0=pos", "0=neg 1=pos"])
def test_parse_mapping_rejects_malformed_text(text):
    with pytest.raises(InputError, match="0=negative,1=positive"):
        parse_mapping(text)


def test_mapping_without_matches_is_rejected():
    with pytest.raises(InputError, match="but the labels are a, b"):
        infer_classes(["a", "b"] * 2, {"0": NEG})


@pytest.mark.parametrize(
    ("labels", "classes", "expected"),
    [
        (["正面", "负面", ""], ["Neg", "Pos"], ["Pos", "Neg", None]),
        ([-1, 0, 1], ["消极", "中性", "积极"], ["消极", "中性", "积极"]),
        ([POS, NEU], ["-1", "0", "1"], ["1", "0"]),
        ([1.0, 0], ["0", "1"], ["1", "0"]),
        (["Sad", "sad", "??"], ["happy", "sad"], ["sad", "sad", None]),
    ],
)
def test_align_labels_uses_the_class_names(labels, classes, expected):
    assert convert_to_list(align_labels(labels, classes)) == expected


def test_ambiguous_codes_need_a_mapping():
    with pytest.raises(InputError, match="--label-map 0=negative,1=positive"):
        align_labels([0, 1], POLARITIES)
    assert convert_to_list(align_labels([0, 1], POLARITIES, {0: "neg", 1: "pos"})) == [NEG, POS]


def test_align_labels_rejects_a_class_that_the_model_lacks():
    with pytest.raises(InputError, match="neutral"):
        align_labels([NEG, NEU, POS], [NEG, POS])


@pytest.mark.parametrize(
    "values", [["(1)", "0", "1"], [" (1.00)", "0.00 ", "1.00 "], ["(-1)", "（0）", "(1)"]]
)
def test_parenthesized_codes_are_polarities(values):
    assert normalize_labels(values * 2).tolist() == ["negative", "neutral", "positive"] * 2


@pytest.mark.parametrize("values", [["-1", "0", "1", "(1)"], ["neutral", "positive", "(1)"]])
def test_ambiguous_parenthesized_code_needs_a_mapping(values):
    with pytest.raises(InputError, match=r"\(1\) could be a negative or a positive"):
        infer_classes(values * 2)
    assert infer_classes(values * 2, {"(1)": "negative"})[0].iloc[-1] == "negative"
