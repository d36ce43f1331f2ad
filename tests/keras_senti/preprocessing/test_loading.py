import pandas as pd
import pytest

from data_builders import read_posts
from data_builders.errors import InputError
from data_builders.posts import ReadOptions
from keras_senti.preprocessing.loading import get_column, load_posts

CRAWL = "微博id,用户昵称,微博正文,发布时间,IP属地\n4500000000000001,甲,甲:真好,2025-03-01 09:00,来自湖北\n"


@pytest.fixture
def crawl(tmp_path):
    (tmp_path / "posts.csv").write_text(CRAWL, "utf-8")
    return tmp_path / "posts.csv"


def test_frame_gives_the_same_derived_columns_as_its_file(crawl):
    names = ["text", "author", "post_id", "time", "province"]
    expected = read_posts(crawl)[names]
    for frame in pd.read_csv(crawl), read_posts(crawl):
        pd.testing.assert_frame_equal(load_posts(frame, ReadOptions())[names], expected)


def test_frame_keeps_its_dtypes_and_is_not_modified():
    frame = pd.DataFrame(
        {"text": ["好", None], "group": pd.Categorical(["a", "b"]), "time": pd.Timestamp("2025-03-01 01:00Z")}
    )
    original = frame.copy()
    posts = load_posts(frame, ReadOptions())
    assert (list(posts["text"]), posts["group"].dtype.name, posts["time"][0].hour) == (
        ["好", ""],
        "category",
        9,
    )
    pd.testing.assert_frame_equal(frame, original)
    assert not frame.attrs


def test_frame_keeps_its_own_parent_ids():
    posts = load_posts(
        pd.DataFrame({"text": ["好", "差", "哦"], "parent_id": ["a", None, "b"]}), ReadOptions()
    )
    assert list(posts["parent_id"].fillna("missing")) == ["a", "missing", "b"]


def test_empty_frame_is_rejected():
    with pytest.raises(InputError, match="DataFrame: no posts"):
        load_posts(pd.DataFrame({"text": []}), ReadOptions())


def test_files_of_other_options_are_skipped_in_a_directory(crawl):
    labelled = crawl.with_name("labelled.csv")
    labelled.write_text(CRAWL, "utf-8")
    posts = load_posts(crawl.parent, ReadOptions(), exclude=[labelled, None, crawl.parent])
    assert (len(posts), list(posts.attrs["reading"]["skipped"])) == (1, [str(labelled)])


def test_get_column_ignores_case_and_punctuation():
    assert get_column(pd.DataFrame(columns=["User Type"]), "user_type") == "User Type"
