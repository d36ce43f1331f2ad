"""The result of `report`: its findings, tables, figures and page."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from data_builders.errors import make_unknown_name_error
from data_builders.posts import ReadReport
from keras_senti.plotting import canvas
from keras_senti.reporting.blocks import Chart, Prose, Section
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.csv_encoding import encode_csv
from keras_senti.reporting.html.page import render_page
from keras_senti.reporting.output import ReportOutput, create_document_output


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """A computed report, as `keras_senti.report` returns it."""

    _context: ReportContext
    _sections: list[Section]
    _input_paths: list[Path]

    @cached_property
    def findings(self) -> list[str]:
        """The sentences at the top of the page."""
        return [finding for section in self._sections for finding in section.findings]

    @cached_property
    def methods(self) -> str:
        """The methods paragraph."""
        return next(block.text for block in self._sections[-1].blocks if isinstance(block, Prose))

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table by name. `save` writes each as `NAME.csv`."""
        return {name: table for section in self._sections for name, table in section.tables.items()}

    @property
    def figures(self) -> list[str]:
        """The names that `figure` accepts."""
        return list(self._charts)

    @property
    def reading(self) -> ReadReport:
        """How the input files were read, as in `read_posts(...).attrs["reading"]`."""
        return self._context.selection.read_report

    @property
    def posts(self) -> pd.DataFrame:
        """The counted posts, unredacted, with `kind`, `sentiment`, `confidence`, `stage` and `emotion`."""
        added_columns = self._context.posts[["sentiment", "confidence", "stage"]]
        if emotions := self._context.emotions:
            added_columns = added_columns.assign(emotion=emotions.table["sentiment"])
        return self._context.selection.posts.loc[added_columns.index].assign(**added_columns)

    @cached_property
    def html(self) -> str:
        """The self-contained page."""
        return render_page(self._context, self._sections, self._csv_files)

    def figure(self, name: str, width: float = canvas.PAPER_WIDTH) -> Figure:
        """Draw one figure, to restyle or save.

        Args:
            name: One of `figures`.
            width: The width in inches.

        Returns:
            A new matplotlib figure.

        Raises:
            InputError: If `name` is not in `figures`.
        """
        if name not in self._charts:
            raise make_unknown_name_error("figure", name, self._charts)
        with canvas.render_figure(self._charts[name].draw, width) as figure:
            return figure

    def save(
        self, out: str | os.PathLike[str], figure_format: str = "svg", *, overwrite: bool = False
    ) -> Path:
        """Write the page to `out`, and its tables and figures to the directory `<stem of out>_data`.

        Args:
            out: The path of the page, ending in `.html`.
            figure_format: `svg`, `pdf` or `png`.
            overwrite: Whether to replace files that `report` did not write, or that were modified since.

        Returns:
            The data directory.

        Raises:
            InputError: If an argument is invalid, or if a file may not be replaced.
        """
        validate_figure_format(figure_format)
        files = dict(self._csv_files)
        for name, chart in self._charts.items():
            files[f"{name}.{figure_format}"] = canvas.render_file(chart.draw, figure_format)
        html = render_page(self._context, self._sections, files)
        output = ReportOutput.create(out, self._input_paths, overwrite)
        output.write(html, files)
        return output.data_directory.path

    def save_docx(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the findings, tables and figures as an editable Word document.

        Args:
            path: The document, ending in `.docx`.
            overwrite: Whether to replace a file that `report` did not write, or that was modified since.

        Returns:
            The path of the document.

        Raises:
            InputError: If `path` may not be replaced, or if a figure needs a Chinese font that is missing.
        """
        from keras_senti.reporting.document import render_document  # python-docx is slow to import

        output = create_document_output(path, self._input_paths, overwrite)
        with output.write() as temporary_path:
            temporary_path.write_bytes(render_document(self._context, self._sections))
        return output.path

    @cached_property
    def _charts(self) -> dict[str, Chart]:
        blocks = [block for section in self._sections for block in section.blocks]
        return {block.name: block for block in blocks if isinstance(block, Chart)}

    @cached_property
    def _csv_files(self) -> dict[str, bytes]:
        return {f"{name}.csv": encode_csv(_round_floats(table)) for name, table in self.tables.items()}


def validate_figure_format(figure_format: str) -> None:
    if figure_format not in canvas.FIGURE_FORMATS:
        raise make_unknown_name_error("--figure-format", figure_format, canvas.FIGURE_FORMATS)


def _round_floats(table: pd.DataFrame) -> pd.DataFrame:
    return table.round(dict.fromkeys(table.select_dtypes("float"), 6))
