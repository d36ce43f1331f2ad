from hypothesis import given, settings
from hypothesis import strategies as st

from keras_senti.distillation.transfer_set import (
    build_transfer_set,
    sample_posts,
    select_unseen_posts,
    split_excerpts,
)

HELD_OUT = ["今天早上社区的志愿者把菜送到了家门口,真的很感动...展开全文c", "加油"]


def test_full_text_and_repost_of_a_held_out_post_are_excluded():
    posts = [
        "今天早上社区的志愿者把菜送到了家门口，真的很感动。希望大家都平安",
        "太好了//@邻居:今天早上社区的志愿者把菜送到了家门口！",
        "加油！！",
        "有标签",
        "http://t.cn/a",
        "下雪了,真的很感动",
        "下雪了！真的很感动",
    ]
    assert select_unseen_posts(posts, ["有标签。"], HELD_OUT) == ["下雪了,真的很感动"]


@settings(derandomize=True, deadline=None)
@given(st.text("好差a1,。!. ", max_size=40))
def test_excerpts_partition_the_text(text):
    assert "".join(split_excerpts(text)).replace(" ", "") == text.replace(" ", "")


def test_transfer_set_holds_short_posts_and_excerpts_of_all():
    labelled = ",".join(f"第{n}天" for n in range(20))
    short, long = ",".join("甲乙丙丁戊己庚"), ",".join(f"第{n}个人说" for n in range(40))
    transfer_texts = build_transfer_set(
        [labelled], [short, long], ["第0天", "第0天,第1天", "第0天,第1天,第2天"]
    )
    assert transfer_texts[0] == short
    assert "".join(transfer_texts[1:]).endswith(short + long)
    assert all(1 <= len(text.strip(",").split(",")) <= 3 for text in transfer_texts[1:])
    assert any("第19天" in text for text in transfer_texts) and not any(
        "第0天" in text for text in transfer_texts
    )
    assert set(build_transfer_set([], [long], [])) < set(transfer_texts)  # added files reuse the cache


def test_larger_limit_gives_a_superset():
    posts = [f"第{n}条" for n in range(100)]
    assert len(small_sample := sample_posts(10, posts)) == 10 and small_sample != posts[:10]
    assert set(small_sample) < set(sample_posts(20, posts[::-1]))
