"""Writing the page and its data directory as one output."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from data_builders.errors import InputError
from data_builders.io.outputs import OutputDirectory, OutputFile

COMMAND = "report"


def get_data_directory(page_path: str | os.PathLike[str]) -> Path:
    """Return the directory for the tables and figures of the page, after validating its suffix."""
    path = Path(page_path).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the report is a web page. Set --out to a file name that ends in .html.")
    return path.with_name(f"{path.stem}_data")


def create_document_output(
    path: str | os.PathLike[str], inputs: Iterable[Path], overwrite: bool
) -> OutputFile:
    if Path(path).suffix.lower() != ".docx":
        raise InputError(f"{path}: set --docx to a file name that ends in .docx.")
    return OutputFile(path, COMMAND, inputs=inputs, overwrite=overwrite)


@dataclass(frozen=True)
class ReportOutput:
    page: OutputFile
    data_directory: OutputDirectory

    @classmethod
    def create(
        cls, page_path: str | os.PathLike[str], inputs: Iterable[Path], overwrite: bool
    ) -> ReportOutput:
        """Raise `InputError` if the page, or a file of its data directory, may not be replaced."""
        directory, inputs = get_data_directory(page_path), list(inputs)
        return cls(
            OutputFile(page_path, COMMAND, inputs=inputs, overwrite=overwrite),
            OutputDirectory(
                directory, COMMAND, names=["overview.csv", "rows.csv"], inputs=inputs, overwrite=overwrite
            ),
        )

    def write(self, html: str, data_files: Mapping[str, bytes]) -> None:
        """Replace the previous run. Its page is removed first, so a page never has another run's data."""
        with self.page.write() as temporary_page, ExitStack() as rollback:
            temporary_page.write_bytes(html.encode(errors="replace"))
            with self.data_directory.write() as temporary_directory:
                for name, content in data_files.items():
                    (temporary_directory / name).write_bytes(content)
                if self.page.path.exists():
                    previous_page = self.page.path.replace(temporary_page.with_suffix(".previous"))
                    rollback.callback(previous_page.replace, self.page.path)
            rollback.pop_all()
