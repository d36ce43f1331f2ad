import io
import json

import pandas as pd
import pytest

from data_builders import corpora
from data_builders.errors import InputError

POSTS = [(f"今天是在家的第{day}天，大家都要注意身体", day % 3 - 1) for day in range(60)]


def list_rows(corpus, split=None):
    parts = [corpus.splits[split]] if split else corpus.splits.values()
    return [row for posts in parts for row in posts.itertuples(index=False, name=None)]


def format_lines(posts):
    return "".join(f"{text}\t{code}\n" for text, code in posts)


def test_ncov_keeps_each_text_once_and_drops_empty_and_conflicting_ones(published):
    published["ncov2020/dev.txt"] = " 加油 \t1\n难说\t0\n \t0\n有\t制表符\t0\n"
    published["ncov2020/test.txt"] = '加油\t1\n难说\t-1\n"好烦\t-1'
    kept = {"加油": "positive", '"好烦': "negative"}
    assert sorted(list_rows(corpora.load("ncov2020"))) == sorted({**kept, "有\t制表符": "neutral"}.items())
    binary = corpora.load("ncov2020/binary")
    assert (binary.labels, dict(list_rows(binary))) == (["negative", "positive"], kept)


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8-sig"])
def test_full_file_has_the_same_splits_as_the_sample(published, tmp_path, write_full_ncov, encoding):
    published.update(
        {"ncov2020/dev.txt": format_lines(POSTS[:9]), "ncov2020/test.txt": format_lines(POSTS[9:])}
    )
    invalid_rows = [(f"标错的第{i}条", code) for i, code in enumerate(["", "-", "·", "10", "-2", "9", "4"])]
    write_full_ncov(tmp_path, [*POSTS[::-1], *invalid_rows, ("", 1)], encoding)
    sample, full = corpora.load("ncov2020"), corpora.load("ncov2020/full", tmp_path)
    for split in ["train", "validation", "test"]:
        assert list_rows(full, split) == list_rows(sample, split) != []


def test_full_file_is_required_in_the_data_directory(published, tmp_path, write_full_ncov):
    with pytest.raises(InputError, match=r"nCoV_100k_train\.labled\.csv.*datafountain") as error_info:
        corpora.load("ncov2020/full")
    assert str(tmp_path / "data" / "ncov2020") in str(error_info.value)
    write_full_ncov(tmp_path / "data" / "ncov2020", POSTS)
    assert len(list_rows(corpora.load("ncov2020/full_binary"))) == 40
    with pytest.raises(InputError, match="elsewhere"):
        corpora.load("ncov2020/full", tmp_path / "elsewhere")


def test_folder_is_rejected_for_a_downloaded_config(published, tmp_path):
    with pytest.raises(InputError, match="takes no folder"):
        corpora.load("ncov2020", tmp_path)


def test_unknown_name_error_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean smp2020_ewect/virus"):
        corpora.load("smp2020_ewect/viros")


def test_held_out_texts_are_removed_from_train_only(published):
    published["chnsenticorp/train.tsv"] = 'label\ttext_a\n1\t"干净\n0\t太吵 \n1\t方便\n0\t很慢\n'
    published["chnsenticorp/dev.tsv"] = "label\ttext_a\n0\t太吵\n"
    published["chnsenticorp/test.tsv"] = "label\ttext_a\n1\t方便\n1\t方便\n"
    corpus = corpora.load("chnsenticorp")
    assert list_rows(corpus, "train") == [('"干净', "positive"), ("很慢", "negative")]
    assert list_rows(corpus, "test") == [("方便", "positive")] * 2
    assert len(corpora.load("chnsenticorp/published").splits["train"]) == 4


def test_weibo2018_texts_keep_their_commas(published):
    published.update({"weibo2018/train.txt": "11,1,好,真好\n12,0,累\n", "weibo2018/test.txt": "13,0,累\n"})
    corpus = corpora.load("weibo2018")
    assert list(corpus.splits) == ["train", "test"]
    assert list_rows(corpus, "train") == [("好,真好", "positive")]


def test_smp_reads_json_and_the_workbook(published):
    workbook = io.BytesIO()
    pd.DataFrame(
        {"文本": ["气人", None, "NA", "哇"], "情绪标签": ["angry", "sad", "neutral", "surprise"]}
    ).to_excel(workbook)
    published["smp2020_ewect/usual_train.xlsx"] = workbook.getvalue()
    for name in ["eval", "test"]:
        published[f"smp2020_ewect/usual_{name}_labeled.txt"] = json.dumps(
            [{"content": "哇", "label": "happy"}]
        )
    corpus = corpora.load("smp2020_ewect")
    assert list_rows(corpus, "train") == [("气人", "angry"), ("NA", "neutral")]
    assert list_rows(corpus, "validation") == [("哇", "happy")]


def test_emoticons_are_stripped_by_default_and_move_no_post_across_splits(published, tmp_path):
    posts = [f"第{i}条[泪][太?心]" for i in range(30)]
    published["weibo_senti_100k/dev.bak.csv"] = "label\tx_valid\n" + "".join(f"0\t{post}\n" for post in posts)
    published["weibo_senti_100k/test.csv"] = 'label\tx_test\n1\t[哈哈]\n1\t"他说""好""[good]"\n'
    stripped, kept = corpora.load("weibo_senti_100k"), corpora.load("weibo_senti_100k/emoticons")
    assert dict(list_rows(stripped)) == {
        **{f"第{i}条": "negative" for i in range(30)},
        '他说"好"': "positive",
    }
    assert ("第0条[泪][太?心]", "negative") in list_rows(kept)
    assert [(text.partition("[")[0], label) for text, label in list_rows(kept, "test")] == list_rows(
        stripped, "test"
    )

    (tmp_path / "weibo_senti_100k.csv").write_text('label,review\n1,"好,真好[爱你]"\n0,累了[泪]\n', "utf-8")
    assert dict(list_rows(corpora.load("weibo_senti_100k/full", tmp_path))) == {
        "好,真好": "positive",
        "累了": "negative",
    }


def test_a_car_comment_is_one_row_with_a_label_per_aspect(published):
    published["bdci2018_car/train_2.csv"] = (
        "content_id,content,subject,sentiment_value,sentiment_word\n1,有劲但贵,价格,-1,贵\n1,有劲但贵,动力,1,\n"
    )
    corpus = corpora.load("bdci2018_car")
    [(_, label)] = list_rows(corpus)
    mentioned = {aspect: name for aspect, name in zip(corpus.aspects, label, strict=True) if name != "none"}
    assert mentioned == {"动力": "positive", "价格": "negative"}


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("ncov2020", [11138, 3679, 3687]),
        ("ncov2020/binary", [4748, 1593, 1651]),
        ("smp2020_ewect/usual", [27331, 2000, 5000]),
        ("smp2020_ewect/virus", [7726, 2000, 3000]),
        ("weibo2018", [10000, 500]),
        ("weibo_senti_100k", [13395, 4591, 4523]),
        ("chnsenticorp", [8913, 1200, 1200]),
        ("bdci2018_car", [6365, 2168, 2120]),
    ],
)
def test_real_corpora_have_the_documented_sizes(real_data, name, sizes):
    corpus = corpora.load(name)
    train, *held_out = corpus.splits.values()
    assert [len(posts) for posts in corpus.splits.values()] == sizes
    assert set(train["text"]).isdisjoint(pd.concat(held_out)["text"])
    assert set(train["label"].explode()) == set(corpus.labels)


def test_full_file_with_other_codes_or_columns_is_rejected(tmp_path, write_full_ncov):
    path = write_full_ncov(tmp_path, [(text, code + 1) for text, code in POSTS])
    with pytest.raises(InputError, match="should contain -1, 0, 1"):
        corpora.load("ncov2020/full", tmp_path)
    path.write_text("微博id,微博中文内容\n1,没有标签\n", "utf-8")
    with pytest.raises(InputError, match="no column 情感倾向"):
        corpora.load("ncov2020/full", path)
