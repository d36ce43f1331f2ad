import pandas as pd
import pytest

from data_builders import read_posts
from data_builders.auxiliary_inputs import read_table
from data_builders.io.writing import write_table

HEADER = ["content", "time", "likes"]
ROWS = [[text, "2024-03-01 10:00", "3"] for text in ("太贵了", "很好骑", "还行吧", "不想骑了")]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("above", "below", "expected_counts"),
    [
        ([], [["合计", "", "12"]], {"total": 1}),
        ([], [["", "Total:", "1,200"]], {"total": 1}),
        ([["", "", "（次）"]], [], {"title": 1}),
        ([["评论内容", "发布时间", "点赞数"], ["没有单位", "没有单位", "次"]], [], {"title": 2}),
    ],
)
def test_totals_and_units_are_dropped_and_counted(above, below, expected_counts, suffix, tmp_path):
    path = tmp_path / f"posts{suffix}"
    write_table(pd.DataFrame([*above, *ROWS, *below], columns=HEADER), path)
    posts = read_posts(path)
    assert (posts["text"].tolist(), posts["likes"].tolist()) == ([row[0] for row in ROWS], [3] * 4)
    assert posts.attrs["reading"]["dropped"] == expected_counts


def test_posts_that_resemble_totals_and_headers_are_kept(tmp_path):
    rows = [["评论", "2024-03-01 09:00", "赞"], *ROWS, ["合计", "2024-03-01 11:00", "2"]]
    write_table(pd.DataFrame(rows, columns=HEADER), tmp_path / "posts.csv")
    assert len(read_posts(tmp_path / "posts.csv")) == len(rows)


def test_total_that_recurs_is_a_value_of_its_column(tmp_path):
    content = "日期,省份,确诊\n,,例\n2020-01-20,湖北,5\n,合计,7\n2020-01-21,湖北,6\n,合计,9\n"
    (tmp_path / "cases.csv").write_text(content, "utf-8")
    assert read_table(tmp_path / "cases.csv", "--overlay")["确诊"].tolist() == ["5", "7", "6", "9"]
