"""Rendering the sections as one self-contained HTML page."""

import base64
import hashlib
from collections.abc import Mapping
from functools import partial
from importlib import resources

import jinja2
import pandas as pd
from markupsafe import Markup

from data_builders.io.cells import make_unique_name
from keras_senti.plotting import canvas
from keras_senti.reporting.blocks import Chart, Section, Table, make_panel_key
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.csv_encoding import encode_csv
from keras_senti.reporting.heading import get_report_title, list_summary_items
from keras_senti.reporting.html.panels import build_panel_data

_WIDTHS = {"desktop": canvas.DESKTOP_WIDTH, "phone": canvas.PHONE_WIDTH}
_MEDIA_TYPES = {"csv": "text/csv", "svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}


def render_page(context: ReportContext, sections: list[Section], files: Mapping[str, bytes]) -> str:
    """Return the page.

    Args:
        context: The report's context.
        sections: The sections, in order.
        files: The data directory's files by name, which the page embeds as downloads: a CSV file for every
            table, and any figures. A figure that has no SVG file here is rendered to one.
    """
    template_directory = resources.files(__package__) / "templates"
    script = "".join((template_directory / name).read_text("utf-8") for name in ("page.js", "panels.js"))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template("page.html.j2").render(
        translate=context.translate,
        title=get_report_title(context),
        summary_items=list_summary_items(context),
        sections=sections,
        findings=[(section.name, finding) for section in sections for finding in section.findings],
        panel_data=build_panel_data(context, [term for section in sections for term in section.terms]),
        files=files,
        get_class_name=lambda block: type(block).__name__,
        make_panel_key=make_panel_key,
        encode_data_url=_encode_data_url,
        encode_table=_encode_table,
        list_figure_files=partial(_list_figure_files, files),
        render_svg=_render_svg,
        style=(template_directory / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _render_svg(chart: Chart, screen: str) -> Markup:
    # ElementTree has escaped all text while serializing the SVG.
    return Markup(canvas.render_inline_svg(chart.draw, _WIDTHS[screen]))


def _list_figure_files(files: Mapping[str, bytes], chart: Chart) -> dict[str, bytes]:
    """Return the files of `chart` by format."""
    contents = {suffix: files.get(f"{chart.name}.{suffix}") for suffix in canvas.FIGURE_FORMATS}
    contents["svg"] = contents["svg"] or canvas.render_file(chart.draw, "svg")
    return {suffix: content for suffix, content in contents.items() if content}


def _encode_table(table: Table) -> bytes:
    """Return `table` as displayed, as a CSV file."""
    header: list[str] = []
    for heading in table.header:
        header.append(make_unique_name(heading, set(header)))
    return encode_csv(pd.DataFrame([[cell.plain_text for cell in row] for row in table.rows], columns=header))


def _encode_data_url(content: bytes, suffix: str) -> str:
    return f"data:{_MEDIA_TYPES[suffix]};base64,{base64.b64encode(content).decode()}"
