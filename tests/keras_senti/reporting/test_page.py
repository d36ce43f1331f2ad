import base64
import io
import json
import re
import shutil
import subprocess
from html import unescape
from unittest import mock
from xml.etree import ElementTree

import docx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from PIL import Image

import keras_senti
from data_builders.errors import InputError
from data_builders.posts import OVERSEAS, PROVINCES
from keras_senti.plotting import canvas
from keras_senti.plotting.fonts import find_font_family
from keras_senti.preprocessing.post_type_features import BUCKET_COUNT
from keras_senti.reporting.figures.tile_map import TILES
from keras_senti.translation import Translator

MARKUP = "</script><script>alert(1)</script><img src=x onerror='alert(2)'>"
HASHTAG = "=1+$a^$</svg><b>'\uffff"
GROUP = f"={MARKUP}\x01"
PRIVATE_TEXT = re.compile("某个人|13800000000|路人甲")

requires_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
requires_chinese_font = pytest.mark.skipif(len(find_font_family()) < 2, reason="no Chinese font is installed")


@pytest.fixture(scope="module")
def posts(scored):
    posts = scored(1500, news=lambda _: 0.3, negative=lambda posts: 0.2 + 0.6 * (posts["time"].dt.day == 15))
    posts.loc[:9, "province"] = "西藏"
    posts["author"] = [f"路人甲{number}号" for number in posts.index]
    burst_mask = (posts["time"].dt.day == 15) & (posts["sentiment"] == "negative")
    posts.loc[burst_mask, "text"] += "，停电"
    posts["text"] += f"{MARKUP} @某个人 13800000000 路人甲7号 #{HASHTAG}# #路人甲9号#"
    return posts.assign(team=GROUP, source_file="posts.csv")  # with source_file, the reader keeps HTML tags


@pytest.fixture(scope="module")
def report(posts):
    stages = f"{HASHTAG[1:]}=2024-03-10,late"
    # The appended markup and phone number resemble an advert, so classify by headline alone.
    weights = np.zeros((BUCKET_COUNT, 2)), np.array([-1, -2])
    with mock.patch("keras_senti.preprocessing.post_types.load_weights", return_value=weights):
        return keras_senti.report(posts, language="en", stages=stages, by="team", title=MARKUP)


@pytest.fixture(scope="module")
def page(report, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    report.save(path)
    return path


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), timeout=0)


@pytest.fixture
def tab(browser, page):
    """The page in Chromium. A console message, script error, alert or further request fails the test."""
    tab, errors, requests = browser.new_page(), [], []
    tab.set_default_timeout(120_000)
    for event in ["console", "pageerror", "dialog"]:
        tab.on(event, lambda error: errors.append(str(error)))
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(page.as_uri())
    yield tab
    tab.close()
    assert (errors, [url for url in requests if not url.startswith("data:")]) == ([], [page.as_uri()])


def parse_table_rows(page, section):
    html = re.search(f'<section id="{section}">.*?</section>', page.read_text("utf-8"), re.DOTALL)[0]
    rows = [re.findall("<td.*?>([^<]*)", row) for row in re.findall("<tr>.*?</tr>", html)]
    return {unescape(row[0]): [cell.lstrip("▲▽") for cell in row[1:]] for row in reversed(rows) if row}


def download_file(tab, selector):
    with tab.expect_download() as download:
        tab.click(selector)
    return download.value.path().read_bytes()


def make_square_feature(name, x):
    ring = [[x, 30], [x + 1, 30], [x + 1, 31], [x, 31], [x, 30]]
    return {"properties": {"name": name}, "geometry": {"type": "MultiPolygon", "coordinates": [[ring]]}}


def test_displayed_numbers_equal_pandas_counts(posts, page):
    personal = posts[~posts["text"].str.startswith("【")]
    early_mask = personal["time"] < "2024-03-11"

    def format_counts(subset):
        proportions = subset["sentiment"].value_counts(normalize=True).sort_index()
        return [f"{len(subset):,}", *(f"{proportion:.1%}" for proportion in proportions)]

    assert parse_table_rows(page, "overview")["Personal posts"] == format_counts(personal)
    assert parse_table_rows(page, "overview")["All posts"] == format_counts(posts)
    assert parse_table_rows(page, "trend")["late"] == format_counts(personal[~early_mask])
    hubei_mask = personal["province"] == "湖北"
    by_stage = [format_counts(personal[hubei_mask & mask])[1] for mask in [early_mask, ~early_mask]]
    expected_row = [*format_counts(personal[hubei_mask])[:2], *by_stage]
    assert parse_table_rows(page, "provinces")["Hubei"][:4] == expected_row
    saved = pd.read_csv(page.parent / "report_data" / "trend.csv").groupby(["period", "label"])["count"].sum()
    daily_counts = personal.groupby([personal["time"].dt.normalize(), "sentiment"]).size()
    assert saved[saved > 0].tolist() == daily_counts.tolist()


def test_names_and_numbers_are_redacted_in_every_file(page):
    html = page.read_text("utf-8")
    embedded_files = [base64.b64decode(data).decode() for data in re.findall('base64,([^"]*)', html)]
    files = [path.read_text("utf-8") for path in (page.parent / "report_data").glob("[!.]*")]
    assert len(embedded_files) > 8
    assert not PRIVATE_TEXT.search("".join([html, *embedded_files, *files]))


def test_user_text_is_escaped(page):
    html = page.read_text("utf-8")
    assert (html.count("<script"), html.count("</script"), html.count("<img")) == (1, 1, 0)
    assert MARKUP in unescape(re.search("<blockquote>.*", html)[0])
    assert f"'{HASHTAG[:-1]}" in (page.parent / "report_data" / "hashtags.csv").read_text("utf-8")


def test_saved_svg_is_valid_xml_without_hover_regions(page):
    paths = list((page.parent / "report_data").glob("*.svg"))
    assert {"trend", "groups", "hashtags"} <= {path.stem for path in paths}
    for path in paths:
        assert not ElementTree.parse(path).findall(".//{*}a")


def test_every_province_has_a_tile_and_an_english_name():
    assert set(TILES) == {*PROVINCES, OVERSEAS}
    assert all(Translator("en").translate_province(name).isascii() for name in TILES)


@pytest.mark.slow
def test_outline_map_distinguishes_few_posts_from_none(posts, tmp_path):
    names = ["湖北省", "西藏自治区", "青海省", ""]
    features = [make_square_feature(name, x) for x, name in enumerate(names, start=100)]
    (tmp_path / "map.json").write_text(json.dumps({"features": features}), "utf-8")
    result = keras_senti.report(posts, geojson=tmp_path / "map.json")
    hubei_color, *other_colors = map(
        to_hex, result.figure("provinces").axes[0].collections[0].get_facecolor()
    )
    assert other_colors == [canvas.NO_DATA_COLOR, "#ffffff", "#ffffff"]
    assert hubei_color not in other_colors
    assert 'data-tooltip="湖北' in result.html
    (tmp_path / "map.json").write_text('{"type": "Topology"}', "utf-8")
    with pytest.raises(InputError, match="GeoJSON"):
        keras_senti.report(posts, geojson=tmp_path / "map.json")


@pytest.mark.slow
@requires_chromium
def test_tables_sort_and_charts_show_tooltips(tab):
    assert tab.inner_text("h1") == MARKUP
    tab.click("#provinces .table summary")
    for _ in range(2):
        tab.click("#provinces details.table th:nth-child(2)")
    post_counts = list(map(int, tab.locator("#provinces details.table td:nth-child(2)").all_inner_texts()))
    assert post_counts == sorted(post_counts) and len(post_counts) == 7
    tab.locator("#provinces .desktop [data-tooltip^=Hubei]").first.hover()
    assert tab.inner_text("#tooltip").startswith("Hubei")


@pytest.mark.slow
@requires_chromium
def test_downloads_are_the_saved_figure_and_the_displayed_table(tab, page):
    svg = download_file(tab, "#trend a.svg")
    assert b"<svg" in svg and not re.search(b"data-tooltip|opacity: 0.004", svg)
    assert Image.open(io.BytesIO(download_file(tab, "#trend .rasterize"))).width == 300 * canvas.PAPER_WIDTH
    assert download_file(tab, "#overview .data a") == (page.parent / "report_data/overview.csv").read_bytes()
    table = pd.read_csv(io.BytesIO(download_file(tab, "#groups .table-download")))
    assert list(table) == tab.locator("#groups .table").first.locator("th").all_inner_texts()
    assert table.iloc[0, 0].startswith("'=</script>")


@pytest.mark.slow
@requires_chromium
def test_everything_is_reachable_at_phone_width(tab):
    tab.set_viewport_size({"width": 390, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    assert all(
        link.bounding_box()["x"] + link.bounding_box()["width"] <= 390 for link in tab.locator("nav a").all()
    )
    tab.click("#provinces .table summary")
    table = tab.locator("#provinces details.table")
    table.locator(".scroll-hint").wait_for()
    row_name = table.locator("td").first
    x = row_name.bounding_box()["x"]
    assert table.locator(".scroll").evaluate("element => (element.scrollLeft = 500, element.scrollLeft)") > 0
    assert row_name.bounding_box()["x"] == x


@pytest.mark.slow
@requires_chromium
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
def test_collapsed_tables_are_printed(tab):
    pdf = tab.pdf(prefer_css_page_size=True)
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
    assert tab.locator("#provinces details.table small").first.text_content() in text


@pytest.mark.slow
@requires_chromium
def test_clicking_a_day_province_group_or_word_opens_its_panel(tab, posts):
    personal = posts[~posts["text"].str.startswith("【")]
    cases = [
        ("#trend .desktop [data-panel^='period:2024-03-15']", personal["time"].dt.day == 15),
        ("#provinces .desktop [data-panel='province:湖北']", personal["province"] == "湖北"),
        ("#groups td[data-panel]", personal["team"] == GROUP),
        ("#words [data-panel='term:停电']", personal["text"].str.contains("停电")),
    ]
    for selector, mask in cases:
        tab.locator(selector).first.click()
        assert tab.inner_text("#panel-labels > :first-child") == f"n = {mask.sum():,}"
        assert MARKUP in tab.inner_text("#panel-quotes p")
        assert tab.locator("#panel :is(img, script, svg, b)").count() == 0
        tab.keyboard.press("Escape")


@pytest.mark.slow
@requires_chromium
def test_panels_are_reachable_by_keyboard(tab):
    tab.focus("nav a:last-of-type")
    for key in ["Tab", "Enter", *["ArrowDown"] * 14]:
        tab.keyboard.press(key)
    assert tab.inner_text("#panel-title") == "2024-03-15"
    assert tab.inner_text("#panel-terms > :first-child button") == "停电"
    for key in ["Tab", "Tab", "Enter"]:
        tab.keyboard.press(key)
    assert tab.inner_text("#panel-title") == "停电"
    tab.keyboard.press("Escape")
    assert tab.evaluate("document.activeElement.id") == "browse"


@pytest.mark.slow
@requires_chinese_font
def test_docx_has_the_findings_tables_and_figures_as_redacted_text(report, tmp_path):
    report.save_docx(tmp_path / "report.docx")
    document = docx.Document(tmp_path / "report.docx")
    paragraphs = [paragraph.text for paragraph in document.paragraphs]
    rows = [[cell.text for cell in row.cells] for table in document.tables for row in table.rows]
    assert paragraphs[0] == MARKUP
    assert set(map(canvas.replace_invalid_xml_characters, [*report.findings, report.methods])) <= set(
        paragraphs
    )
    assert len(document.inline_shapes) == len(report.figures)
    assert any(row[0] == "Personal posts" for row in rows) and any(
        row[0].startswith(f"={MARKUP}") for row in rows
    )
    assert not PRIVATE_TEXT.search(document.element.xml)
    assert not any(relation.is_external for relation in document.part.rels.values())
