import pytest
import tensorflow as tf

from zoo.text.cleaning import MAX_CHARACTERS, Clean, clean


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("回复@某个_人-1:说得对", "说得对"),
        ("同意//@甲:不行 //@乙：为什么", "同意 不行 为什么"),
        ("看这个http://t.cn/A6x?a=1，太好了 t.cn/Ab", "看这个 ,太好了"),
        ("@某人 不开心[泪]😭 #话题#", "不开心[泪]😭 #话题#"),
        ("还没完...展开全文c", "还没完..."),
        ("还没完 \u200b展开c", "还没完"),
        ("好看 [组图共10张]\xa0原图\xa0", "好看"),
        ("下雪了 广州 显示地图", "下雪了 广州"),
        ("导航终于能显示地图", "导航终于能显示地图"),
        ("工作已经展开，原图更好", "工作已经展开,原图更好"),
        ("ＣＯＶＩＤ－１９\u3000“太難了”…", 'covid-19 "太难了".'),
        ("前\0后\ufeff\n下一行", "前后 下一行"),
        ("路上很堵 快乐每一天的微博视频", "路上很堵"),
        ("路上很堵L伤心的鱼的秒拍视频#出行#", "路上很堵 #出行#"),
        ("（来源：晚报）Daily晚报的微博直播 http://t.cn/A6", "(来源:晚报)"),
        ("路上很堵 晚报的微博视频 显示地图 原图", "路上很堵"),
        ("喜欢你的微博视频", "喜欢你的微博视频"),
        ("晚报的微博视频剪得太差", "晚报的微博视频剪得太差"),
        ("请各位住户 ...全文", "请各位住户"),
        ("请各位住户…全文 [组图共2张]", "请各位住户"),
        ("看完了通报全文", "看完了通报全文"),
        ("[doge_金箍][tv_点赞][热词系列_啊?][笑哭R]#(滑稽)", "[doge][点赞][啊][笑哭][滑稽]"),
        ("好吃#早餐[话题]#（分享自 @某报）", "好吃#早餐 #"),
    ],
)
def test_clean_normalizes_text_idempotently(raw, cleaned):
    assert clean([raw, "", cleaned]) == [cleaned, "", cleaned]


def test_keep_case_leaves_uppercase_and_removes_markup():
    assert clean(["ＯＫ Go HTTP://t.cn/A6 L晚报的微博视频"], keep_case=True) == ["OK Go"]


def test_config_without_rewrites_applies_none():
    config = Clean().get_config()
    text = tf.constant(["[tv_点赞]"])
    assert Clean.from_config(config)(text)[0] == "[点赞]"
    del config["rewrites"]
    assert Clean.from_config(config)(text)[0] == "[tv_点赞]"


def test_invalid_utf8_is_dropped_and_the_rest_is_cleaned():
    assert Clean()(tf.constant([b"\xe4\xb8 A @name \xffB"])).numpy().tolist() == [b"a b"]


def test_clean_truncates_to_max_characters():
    assert clean(["好" * 1_000_000]) == ["好" * MAX_CHARACTERS]
