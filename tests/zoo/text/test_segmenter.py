import operator
import random

import jieba
import pytest
import tensorflow as tf

from data_builders import corpora
from data_builders.errors import InputError
from zoo.text.cleaning import clean
from zoo.text.dictionary import load_dictionary, load_stop_words, load_word_list
from zoo.text.segmenter import Segmenter


def create_jieba_segmenter(added_words=()):
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    for word in sorted(added_words):
        tokenizer.add_word(word)
    return lambda text: [word for word in tokenizer.lcut(text, HMM=False) if word != " "] or [""]


def create_segmenter(*added_words, **options):
    counts = dict.fromkeys(["今天", "天气", "天", "好", *added_words], 5)
    return Segmenter("\n".join(f"{word}\t{count}" for word, count in counts.items()), 1000, **options)


@pytest.mark.slow
def test_segmenter_matches_jieba_on_random_posts_with_added_words():
    added_words = ["新冠", "绝绝子", "不开心", "长江大"]
    pieces = [
        *"哈啊南京市长江大桥的研究生命起源不了 ,.%#+-😂é𠮷",
        "哈哈哈",
        "covid",
        "19",
        "开心",
        *added_words,
    ]
    generator = random.Random(0)
    posts = ["".join(generator.choices(pieces, k=generator.randrange(30))) for _ in range(500)]
    assert Segmenter(*load_dictionary(added_words=added_words)).segment_texts(posts) == list(
        map(create_jieba_segmenter(added_words), posts)
    )


@pytest.mark.slow
def test_segmenter_matches_jieba_on_real_posts(real_data):
    posts = clean(corpora.load("ncov2020").splits["validation"]["text"].tolist())
    actual, expected = (
        Segmenter(*load_dictionary()).segment_texts(posts),
        map(create_jieba_segmenter(), posts),
    )
    assert sum(map(operator.eq, actual, expected, strict=True)) >= 0.995 * len(posts)


def test_stop_words_are_removed_before_truncation_and_offsets_count_characters():
    layer = create_segmenter(stop_words="的\n了", max_length=2)
    traced = tf.function(layer, [tf.TensorSpec([None], tf.string)], autograph=False)
    words, lengths, offsets = traced(["的😂 的今天好", "的了", "", "天气"])
    assert [word.decode() for word in words.numpy()] == ["😂", "今天", "", "", "天气"]
    assert lengths.numpy().tolist() == [2, 1, 1, 1]
    assert offsets.numpy().tolist() == [1, 4, 0, 0, 0]


@pytest.mark.parametrize(
    ("posts", "words"),
    [
        (["好[泪]"], [["好", "[泪]"]]),
        (["not bad, badminton sinbad"], [["not bad", ",", "badminton", "sinbad"]]),
        (["not", "bad"], [["not"], ["bad"]]),
        (["今", "天"], [["今"], ["天"]]),
        ([""], [[""]]),
    ],
)
def test_words_contain_any_character_but_never_cross_posts_or_split_latin_runs(posts, words):
    assert create_segmenter("[泪]", "not bad", "bad").segment_texts(posts) == words


def test_negators_are_never_stop_words():
    assert {"的", "我们"} <= set(load_stop_words(True))
    assert not {"不", "没有", "不是", "别", "无"} & set(load_stop_words(True))
    assert load_stop_words(False, ["The", "not", "don't", "不", "了"]) == ["the", "了"]


def test_stop_words_extend_the_built_in_list():
    assert load_stop_words(True, ["疫情"]) == sorted([*load_stop_words(True), "疫情"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_load_word_list_reads_encodings_separators_and_jieba_lines(tmp_path, encoding):
    path = tmp_path / "words.txt"
    path.write_bytes("絕絕子\r\n\r\n新冠 30 n\r\nCOVID\t5\r\n疫情，口罩".encode(encoding))
    assert load_word_list(str(path)) == ["绝绝子", "新冠", "covid", "疫情", "口罩"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"a 3\nb\n", "line 2"), (b"\n", "no words"), (None, "No such")],
)
def test_load_dictionary_rejects_invalid_file(tmp_path, content, message):
    if content is not None:
        (tmp_path / "dict.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_dictionary(str(tmp_path / "dict.txt"))
