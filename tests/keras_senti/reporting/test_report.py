import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import keras_senti
from data_builders.errors import InputError
from data_builders.io.outputs import OutputFile
from keras_senti.reporting.output import ReportOutput

EXAMPLES = Path(__file__).parents[3] / "examples"


def get_negative_proportions(table, *by):
    return table[table["label"] == "negative"].set_index(list(by))["share"]


class EmotionModel:
    labels = ("angry", "fear", "happy", "neutral", "sad", "surprise")

    def predict(self, texts, verbose):
        return np.eye(6)[[0 if "生气" in text else 2 if "开心" in text else 3 for text in texts]]


@pytest.mark.slow
def test_report_recovers_stage_and_province_effects_despite_uneven_news_proportions(scored):
    def get_negative_probability(posts):
        return 0.15 + (posts["time"] >= "2024-03-11") * (0.2 + 0.3 * (posts["province"] == "湖北"))

    def get_news_probability(posts):
        return posts["province"].map({"湖北": 0.65, "四川": 0.0}).fillna(0.3)

    posts = scored(9000, negative=get_negative_probability, news=get_news_probability)
    result = keras_senti.report(posts, language="en")
    stages = result.tables["stages"].drop_duplicates("stage")
    assert stages["last"].tolist() == ["2024-03-10", "2024-03-20"]
    proportions = get_negative_proportions(result.tables["provinces_by_stage"], "stage", "province")
    assert proportions["Stage 2", "湖北"] == pytest.approx(0.65, abs=0.07)
    assert proportions["Stage 2"].drop("湖北").tolist() == pytest.approx([0.35] * 5, abs=0.06)
    assert proportions["Stage 1"].tolist() == pytest.approx([0.15] * 6, abs=0.06)
    named_provinces = [name for name in ["Hubei", "Sichuan", "Beijing"] if name in " ".join(result.findings)]
    assert named_provinces == ["Hubei"]

    # With news included, the province without news has the highest proportion.
    mixed = keras_senti.report(posts, include_news=True)
    assert get_negative_proportions(mixed.tables["provinces"], "province").idxmax() == "四川"


def test_report_has_no_significant_finding_on_uniform_posts(scored):
    result = keras_senti.report(scored(), language="en")
    findings = [finding for finding in result.findings if "topic" not in finding]  # words determine labels
    assert len(findings) == 2
    assert all("within chance" in finding for finding in findings)


def test_trend_preserves_gaps_and_marks_source_changes(scored):
    posts = scored(6000)
    day = posts["time"].dt.day
    extra_source_mask = (day == 15) & (posts.index % 2 == 0)
    posts["source_file"] = np.where(extra_source_mask, "涨价3.15.csv", "地铁3." + day.astype(str) + ".csv")
    result = keras_senti.report(posts[day != 5])
    volume = result.tables["volume"].set_index("period")
    assert volume.index[volume["personal"] == 0].day.tolist() == [5]
    assert volume.index[volume["sources_changed"]].day.tolist() == [15, 16]
    line = next(line for line in result.figure("trend").axes[0].lines if line.get_label() == "负面")
    assert np.flatnonzero(np.isnan(line.get_ydata())).tolist() == [4]


@pytest.mark.slow
def test_report_accepts_any_label_set(scored):
    result = keras_senti.report(scored(900), model=EmotionModel(), language="en", focus="Angry")
    counts = result.tables["overview"].query("kind == 'all'").set_index("label")["count"]
    assert counts.index.tolist() == list(EmotionModel.labels)
    assert counts["angry"] == result.posts["text"].str.contains("生气").sum() > 0
    assert "posts that are angry" in result.html
    assert "emotion, not stance" in result.html
    assert "sarcasm" not in result.html


@pytest.mark.slow
def test_default_model_is_accompanied_by_the_emotion_model():
    posts = pd.DataFrame({"text": ["气死我了，太过分了", "今天真开心"]})
    assert keras_senti.report(posts).posts["emotion"].tolist() == ["angry", "happy"]
    assert "emotions" not in keras_senti.report(posts, emotions="none").tables


def test_emotions_are_shown_beside_polarity(scored):
    posts = scored(600, negative=lambda posts: 0.1 + 0.8 * (posts["time"] >= "2024-03-11"))
    result = keras_senti.report(posts, emotions=EmotionModel(), stages="2024-03-10", language="en")
    counts = result.tables["emotions_by_polarity"].set_index(["polarity", "label"])["count"]
    is_angry = posts["text"].str.contains("生气")
    assert counts["Negative", "angry"] == counts[:, "angry"].sum() == is_angry.sum()
    assert result.posts["emotion"].eq("angry").equals(is_angry)
    assert "the angry share rose" in " ".join(result.findings)
    assert "Emotions were labelled by the model EmotionModel" in result.methods
    assert "emotion_trend" in result.figures


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"focus": "negative"}, "--focus"),
        ({"region": "湖北"}, "Set --aspects"),
        ({"by": ["province", "team"]}, "team"),
        ({"unit": "hour"}, "over 2000 hours"),
        ({"docx": "report.doc"}, r"ends in \.docx"),
    ],
)
def test_invalid_options_raise_before_scoring(scored, options, message):
    model = Mock(EmotionModel, labels=EmotionModel.labels)
    with pytest.raises(InputError, match=message):
        keras_senti.report(scored(100, days=100), model=model, **options)
    model.predict.assert_not_called()


def test_methods_are_the_same_after_predict(scored, tmp_path, monkeypatch):
    posts = scored(200).rename(columns={"province": "IP属地"}).drop(columns=["sentiment", "confidence"])
    posts.loc[:19, "text"] += "...全文"
    posts.loc[20:24, "text"] = "转发微博"
    posts.to_csv(tmp_path / "posts.csv", index=False)
    keras_senti.predict(tmp_path / "posts.csv", tmp_path / "scored.csv", EmotionModel())
    methods = keras_senti.report(tmp_path / "posts.csv", model=EmotionModel(), language="en").methods
    assert keras_senti.report(tmp_path / "scored.csv", language="en").methods == methods
    assert "by the model EmotionModel" in methods
    assert "from the IP region" in methods
    assert "only the beginning of 20 of the rows read (10%)" in methods
    assert "bare mention: 5" in methods
    monkeypatch.chdir(tmp_path)
    assert "already had a model's label" in keras_senti.report(scored(20), language="en").methods


def test_methods_name_only_the_clusters_that_were_used(scored):
    posts = scored(400, negative=lambda posts: 0.8 * (posts.index // 20 % 2))
    assert "treat posts as independent" in keras_senti.report(posts, language="en").methods
    methods = keras_senti.report(posts.assign(楼层=posts.index // 20), parent="楼层", language="en").methods
    assert "correlation among comments on one post (design effect" in methods


def test_methods_count_truncated_texts_and_a_row_of_totals(scored, tmp_path):
    posts = scored(40).assign(likes=1)
    posts.loc[:9, "text"] += " ...全文"
    content = posts.to_csv(index=False) + "合计,,,,,40\n"
    (tmp_path / "scored.csv").write_text(content, "utf-8", newline="")
    methods = keras_senti.report(tmp_path / "scored.csv", language="en").methods
    assert "only the beginning of 10 of the rows" in methods
    assert "rows of totals: 1" in methods


def test_quotes_and_hashtags_exclude_bulletins_campaigns_and_spam():
    groups = {
        "#通报#地铁今日运送乘客{}万人，新增报修12起，处理投诉30起，地铁运营正常": 60,
        "#某星[超话]##一起公益#我们一起文明乘坐地铁，地铁出行第{}天打卡": 60,
        "#薅羊毛#地铁门口第{}家店": 60,
        "#早高峰#我今天在地铁站等了{}分钟，实在太久了": 10,
    }
    texts = pd.Series([text.format(number) for text, count in groups.items() for number in range(count)])
    authors = pd.Series([f"路人{index}号" for index in texts.index]).mask(texts.str.contains("薅"), "小号甲")
    posts = pd.DataFrame({"text": texts, "author": authors, "sentiment": "neutral", "confidence": 0.9})
    tables = keras_senti.report(posts, include_news=True).tables
    assert tables["hashtags"]["hashtag"].tolist() == ["早高峰"]
    assert tables["quotes"]["text"].str.contains("我今天").all()


def test_report_without_times_or_provinces_omits_their_sections(tmp_path):
    (tmp_path / "posts.txt").write_text("今天很生气\n好开心\n!!\n", "utf-8")
    result = keras_senti.report(tmp_path / "posts.txt", tmp_path / "r.html", EmotionModel(), language="en")
    assert not {"trend", "provinces"} & set(result.tables)
    assert all(
        line in result.html for line in ["no usable times", "no provinces", "unmeasured", "not stance"]
    )


@pytest.mark.slow
@pytest.mark.parametrize("rows", [1, 7])
def test_report_renders_with_very_few_posts(scored, rows):
    result = keras_senti.report(scored(rows, days=2), language="en", stages="2024-03-01", by="province")
    assert f"We read {rows} posts" in result.html


def test_stages_may_contain_no_personal_post(scored):
    posts = scored(200, news=lambda _: 0.5)
    posts["time"] = posts["time"].where(posts["text"].str.startswith("【"))
    assert keras_senti.report(posts, stages="2024-03-10").tables["stages"].empty


def test_word_tables_use_dictionary_and_stop_words(scored, tmp_path):
    posts = scored(600).assign(author="小柚子酱")
    posts["text"] += "，蓝线快车，小柚子酱，#早高峰#"
    (tmp_path / "dictionary.txt").write_text("蓝线快车 10 n\n小柚子酱\n", "utf-8-sig")
    result = keras_senti.report(posts, dictionary=tmp_path / "dictionary.txt", stop_words=["地铁"])
    words = result.tables["words_by_label"].query("label == 'negative'").set_index(["list", "word"])["posts"]
    assert set(words["distinctive"].index) == {"失望", "生气", "糟糕", "难过"}
    assert words["frequent", "失望"] == posts["text"].str.contains("失望").sum()
    assert set(words["frequent"].index) & {"蓝线快车", "地铁", "小柚子酱", "早高峰", "高峰"} == {"蓝线快车"}
    assert (
        get_negative_proportions(result.tables["hashtags"], "hashtag")["早高峰"]
        == (posts["sentiment"] == "negative").mean()
    )


@pytest.mark.slow
def test_rerun_in_crawl_directory_counts_the_same_posts(scored, tmp_path):
    scored(300, days=3).drop(columns="province").to_csv(tmp_path / "posts.csv", index=False)
    (tmp_path / "users.csv").write_text("用户id,粉丝数\n1,2\n", "utf-8")
    first = keras_senti.report(tmp_path, tmp_path / "r.html", by="sentiment")
    keras_senti.sample(tmp_path, tmp_path / "sheet.xlsx", 50)
    (tmp_path / "r_data" / "notes.md").write_text("mine", "utf-8")
    second = keras_senti.report(tmp_path, tmp_path / "r.html")
    assert second.tables["rows"].equals(first.tables["rows"])
    expected_names = {f"{name}.csv" for name in second.tables} | {f"{name}.svg" for name in second.figures}
    assert {path.name for path in (tmp_path / "r_data").glob("[!.]*")} == expected_names | {"notes.md"}


@pytest.mark.slow
def test_report_does_not_replace_user_files(scored, tmp_path):
    (tmp_path / "r_data").mkdir()
    (tmp_path / "r_data" / "trend.csv").write_text("mine", "utf-8")
    with pytest.raises(InputError, match="no record that `report` wrote it"):
        keras_senti.report(scored(50), tmp_path / "r.html")
    with pytest.raises(InputError, match=r"ends in \.html"):
        keras_senti.report(scored(50), tmp_path / "r_data" / "trend.csv")


def test_page_is_replaced_only_with_overwrite_or_if_report_wrote_it(scored, tmp_path):
    page = tmp_path / "r.html"
    page.write_text("mine", "utf-8")
    with pytest.raises(InputError, match="--overwrite"):
        keras_senti.report(scored(50), page)
    assert page.read_text("utf-8") == "mine"
    ReportOutput.create(page, [], overwrite=True).write("first", {"old.csv": b"1"})
    ReportOutput.create(page, [], overwrite=False).write("second", {"new.csv": b"2"})
    assert page.read_text("utf-8") == "second"
    assert [path.name for path in (tmp_path / "r_data").glob("*.csv")] == ["new.csv"]


def test_page_and_data_of_two_runs_are_never_visible_together(tmp_path, monkeypatch):
    def write_run(name):
        files = {"a.csv": name.encode(), "b.csv": name.encode()}
        ReportOutput.create(tmp_path / "r.html", [], overwrite=False).write(name, files)

    def record_state_and_replace(path, target):
        states.append({file.read_text("utf-8") for file in visible_paths if file.exists()})
        return replace(path, target)

    visible_paths = [tmp_path / "r.html", tmp_path / "r_data" / "a.csv", tmp_path / "r_data" / "b.csv"]
    states, replace = [], Path.replace
    write_run("first")
    with OutputFile(tmp_path / "r.html", "report").lock(), pytest.raises(InputError, match="locked"):
        write_run("concurrent")
    monkeypatch.setattr(Path, "replace", record_state_and_replace)
    write_run("second")
    assert set(map(frozenset, states)) == {frozenset(["first"]), frozenset(), frozenset(["second"])}


def test_report_raises_on_mixed_scored_and_unscored_files(scored, tmp_path):
    scored(50).to_csv(tmp_path / "a.csv", index=False)
    scored(50, seed=1)[["text", "time"]].to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(InputError, match=r"b\.csv has no sentiment"):
        keras_senti.report(tmp_path)


@pytest.mark.slow
def test_command_on_scored_file_does_not_import_tensorflow(tmp_path):
    keras_senti.predict(EXAMPLES / "event_posts.csv", tmp_path / "scored.csv", EmotionModel())
    script = (
        "import sys; from keras_senti.cli import app; app(standalone_mode=False); print(list(sys.modules))"
    )
    arguments = [
        "report",
        "scored.csv",
        "--language",
        "en",
        "--where",
        "province=广东",
        "--until",
        "2025-04-20",
    ]
    arguments += ["--overlay", str(EXAMPLES / "event_complaints.csv")]
    process = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert process.stdout.startswith("Wrote report.html"), process.stderr
    assert "'tensorflow'" not in process.stdout
    raw = pd.read_csv(EXAMPLES / "event_posts.csv").drop_duplicates()
    expected_count = ((raw["IP属地"] == "广东") & (raw["发布时间"] < "2025-04-21")).sum()
    assert f"keeping {expected_count} posts" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_report_counts_rows_of_real_crawl(real_data):
    result = keras_senti.report(
        real_data / "covid2020_posts",
        model=EmotionModel(),
        until="2020-01-26",
        unit="day",
        overlay=real_data / "covid_cases",
        overlay_column="confirmedIncr",
    )
    rows = result.tables["rows"].set_index("step")["rows"]
    assert 63_400 < rows["read"] <= 63_700
    assert 59_500 < rows["kept"] - rows["dates"] < 60_000
    assert result.tables["volume"].set_index("period").at[pd.Timestamp("2020-01-23"), "sources_changed"]
