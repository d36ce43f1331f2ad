"""Rewrite the two interface tables of docs/speed.md from benchmarks/results/interfaces.csv."""

import csv
import re
from collections import defaultdict
from pathlib import Path

from interfaces import COMMANDS, MODELS

RESULTS = Path(__file__).with_name("results") / "interfaces.csv"
PAGE = Path(__file__).parents[1] / "docs" / "speed.md"

type Measurements = dict[tuple[str, str], list[float]]  # By name and measure, one value per interface.


def format_cell(values: list[float], scale: float = 1) -> str:
    """Join the values, each with about two significant digits."""
    scaled = [value * scale for value in values]
    return " / ".join(f"{value:.{0 if value >= 10 else 1 if value >= 1 else 2}f}" for value in scaled)


def format_model_cells(name: str, measurements: Measurements) -> list[str]:
    post_count = MODELS[name][1]
    # The command's start-up is its time for one post.
    *single_post_seconds, command_seconds = measurements[name, "1"]
    return [
        format_cell([*measurements[name, "start_up"], command_seconds]),
        format_cell(single_post_seconds, scale=1000),
        format_cell(measurements[name, str(post_count)]) + f" ({post_count} posts)" * (post_count != 1000),
        *(format_cell(measurements[name, measure]) for measure in ("100000", "peak_gb")),
    ]


def format_command_cells(name: str, measurements: Measurements) -> list[str]:
    measures = "start_up", "0" if 0 in COMMANDS[name][0] else "1", "1000", "100000", "peak_gb"
    return [format_cell(measurements[name, measure]) for measure in measures]


def main() -> None:
    measurements: Measurements = defaultdict(list)
    for row in csv.DictReader(RESULTS.read_text("utf-8").splitlines()):
        measurements[row["name"], row["measure"]].append(float(row["value"]))
    page = PAGE.read_text("utf-8")
    for heading, names, format_cells in [
        ("Model", MODELS, format_model_cells),
        ("Command", COMMANDS, format_command_cells),
    ]:
        rows = "".join(
            f"| `{name if name in MODELS else name.replace('_', '-')}` | "
            f"{' | '.join(format_cells(name, measurements))} |\n"
            for name in names
            if measurements[name, "peak_gb"]
        )
        page = re.sub(rf"(?m)^(\| {heading} \|.*\n.*\n)(\|.*\n)*", rf"\g<1>{rows}", page)
    PAGE.write_text(page, "utf-8", newline="\n")


if __name__ == "__main__":
    main()
