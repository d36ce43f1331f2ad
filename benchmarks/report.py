"""Time `keras-senti report` on the COVID crawl and on ten times as many posts, or redraw docs/report.png.

    KERAS_SENTI_DATA=directory python benchmarks/report.py crawl     # scoring included
    KERAS_SENTI_DATA=directory python benchmarks/report.py scored    # the crawl, once `predict` has scored it
    KERAS_SENTI_DATA=directory python benchmarks/report.py tenfold   # the same, ten times over
    python benchmarks/report.py picture                           # needs Chromium and Playwright

`--scored FILE` takes a file that `predict` wrote, and saves scoring it again. Peak memory needs a Unix.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import keras_senti
from data_builders import read_posts
from data_builders.io.writing import write_table

ROOT = Path(__file__).parents[1]


def measure_report(posts: Path, data: Path, temporary_directory: Path, *options: str) -> float:
    page = temporary_directory / "report.html"
    command = [sys.executable, "-m", "keras_senti", "report", str(posts), "--out", str(page), *options]
    command += ["--stages", "2020-01-20,2020-02-18,2020-03-17"]
    command += ["--overlay", str(data / "covid_cases"), "--overlay-column", "confirmedIncr"]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit("The report failed.")
    row_counts = pd.read_csv(temporary_directory / "report_data" / "rows.csv", index_col="step")["rows"]
    post_count = row_counts["kept"]
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{post_count:,} posts: {seconds:.1f} s, CPU {usage.ru_utime + usage.ru_stime:.1f} s, "
        f"peak {peak_bytes / 1e9:.2f} GB, page {page.stat().st_size / 1e6:.1f} MB"
    )
    return post_count / seconds


def measure_snownlp(crawl: Path, post_count: int = 300) -> float:
    """Return the posts per second of a typical analysis script: SnowNLP's score and jieba's words."""
    from snownlp import SnowNLP

    from keras_senti.preprocessing.tokenization import WordTokenizer

    texts = read_posts(crawl)["text"].loc[lambda text: text != ""].sample(post_count, random_state=0)
    tokenize = WordTokenizer([], [], [])
    start = time.perf_counter()
    for text in texts:
        _ = SnowNLP(text).sentiments, tokenize(text)
    return post_count / (time.perf_counter() - start)


def write_tenfold_posts(scored: Path, out: Path) -> Path:
    """Write ten copies of each post, with new authors and shuffled second halves, so all are distinct."""
    posts = read_posts(scored).drop_duplicates("post_id")
    posts.attrs, rng = {}, np.random.default_rng(0)
    columns = ["text", "time", "province", "author", "post_id", "source_file", "sentiment", "confidence"]
    heads = pd.Series([text[: len(text) // 2] for text in posts["text"]], posts.index)
    tails = np.array([text[len(text) // 2 :] for text in posts["text"]], object)
    copies = [
        posts[columns].assign(
            text=heads + rng.permutation(tails),
            author=posts["author"] + str(copy),
            post_id=posts["post_id"] + str(copy),
        )
        for copy in range(10)
    ]
    return write_table(pd.concat(copies), out)


def render_screenshot(posts: Path, model: str | None, temporary_directory: Path) -> None:
    from PIL import Image
    from playwright.sync_api import sync_playwright

    page, stages = temporary_directory / "report.html", "Before=2025-04-14,Price rise=2025-04-22,Apology"
    title = "A bike-share price rise (fictional)"
    keras_senti.report(posts, page, model, language="en", title=title, stages=stages)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 900, "height": 700})
        tab.goto(page.as_uri())
        tab.add_style_tag(content="nav { position: static }")
        screenshot = Image.open(io.BytesIO(tab.screenshot(full_page=True)))
        box = {
            name: tab.locator(name).bounding_box()
            for name in ["#overview .warning", "#trend", "#trend .desktop", "#provinces"]
        }

    def crop_rows(top: float, last: str) -> Image.Image:
        return screenshot.crop((0, round(top), 900, round(box[last]["y"] + box[last]["height"]) + 12))

    head, trend = crop_rows(0, "#overview .warning"), crop_rows(box["#trend"]["y"] - 14, "#trend .desktop")
    height = head.height + trend.height
    composite = Image.new("RGB", (1800, height), "#f4f6f8")
    composite.paste(
        screenshot.crop((0, round(box["#provinces"]["y"]) - 14, 900, screenshot.height)), (900, 0)
    )
    composite.paste(head, (0, 0))
    composite.paste(trend, (0, head.height))
    composite.quantize(255, dither=Image.Dither.NONE).save(ROOT / "docs" / "report.png", optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scenario", choices=["crawl", "scored", "tenfold", "picture"])
    parser.add_argument("--model", help="a run directory, instead of the bundled model")
    parser.add_argument("--scored", type=Path, help="the posts, already scored")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory_name:
        temporary_directory = Path(directory_name)
        if arguments.scenario == "picture":
            return render_screenshot(
                arguments.scored or ROOT / "examples" / "event_posts.csv",
                arguments.model,
                temporary_directory,
            )
        data = Path(os.environ["KERAS_SENTI_DATA"])
        crawl = data / "covid2020_posts"
        if arguments.scenario == "crawl":
            report_rate = measure_report(
                crawl, data, temporary_directory, *(["--model", arguments.model] if arguments.model else [])
            )
            baseline_rate = measure_snownlp(crawl)
            return print(
                f"{report_rate:,.0f} posts/s; "
                f"SnowNLP and jieba alone {baseline_rate:,.0f}; "
                f"{report_rate / baseline_rate:.1f} times"
            )
        scored = (
            arguments.scored
            or keras_senti.predict(crawl, temporary_directory / "scored.csv", arguments.model)["out"]
        )
        measure_report(
            write_tenfold_posts(scored, temporary_directory / "ten.csv")
            if arguments.scenario == "tenfold"
            else scored,
            data,
            temporary_directory,
        )


if __name__ == "__main__":
    main()
