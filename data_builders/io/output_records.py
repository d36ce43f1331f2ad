"""The records of which command wrote which files, kept in a hidden directory beside those files."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from data_builders.atomic import replacing

RECORD_DIRECTORY = ".keras-senti"

# Release 0.3.0 wrote no records. Per command: the files that identify its output, and all that it wrote.
_RUN_PATTERNS = (
    *("model.keras", "saved_model/1/**/*", "curves.png", "confusion.png", "keywords.yaml"),
    *("seen_posts.npy", "test_probabilities.npy", "run.json", "metrics.json"),
)
_LEGACY_LAYOUTS = {
    "train": (("run.json", "metrics.json"), _RUN_PATTERNS),
    "topics": (
        ("topics.svg", "topics.csv"),
        ("topics.svg", "topics.csv", "topic_posts.csv", "typical_posts.csv", "topic_methods.csv"),
    ),
    "compare": (("comparison.tex", "comparison.csv"), ("comparison.csv", "runs.csv")),
}
_LEGACY_REPORT_INDEX = ".report-contents"


@dataclass(frozen=True)
class OutputRecord:
    """What one run of a command wrote.

    Attributes:
        command: The command's name.
        digests: The SHA-256 of each file as written, by its POSIX path relative to the output directory.
        metadata: Provenance that the files themselves do not hold, such as the model's name.
    """

    command: str
    digests: dict[str, str]
    metadata: dict[str, str] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        with replacing(path) as temporary_path:
            temporary_path.write_text(json.dumps(dataclasses.asdict(self), indent=1), "utf-8")


def load_record(path: Path) -> OutputRecord | None:
    """Return the record in `path`, or None if it is missing or corrupt, or names an outside path."""
    try:
        content = json.loads(path.read_text("utf-8"))
        record = OutputRecord(content["command"], dict(content["digests"]), dict(content["metadata"]))
        escapes = any(Path(name).anchor or ".." in Path(name).parts for name in record.digests)
    except OSError, ValueError, KeyError, TypeError:
        return None
    return None if escapes else record


def compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_record(path: Path) -> OutputRecord | None:
    """Return the record of a file that is unchanged since it was written, even if it was renamed."""
    if not (records := _load_records(path.parent)):
        return None
    digest = compute_digest(path)
    return next((record for record in records if digest in record.digests.values()), None)


def find_command_outputs(directory: Path) -> dict[Path, str]:
    """Return the files under `directory` that a command wrote, each with that command's name.

    A file counts even if it was edited since: a sheet that has been filled in is still no part of a crawl.
    The keys begin with `directory` as given, like the paths of `directory.rglob`.
    """
    outputs: dict[Path, str] = {}
    for parent, _, file_names in directory.walk():
        if "saved_model.pb" in file_names:
            outputs |= dict.fromkeys(filter(Path.is_file, parent.rglob("*")), "export")
        for command in "report", *_LEGACY_LAYOUTS:
            outputs |= dict.fromkeys(list_legacy_files(parent, command), command)
        for record in _load_records(parent):
            paths = (parent / name for name in record.digests)
            outputs |= dict.fromkeys(filter(Path.is_file, paths), record.command)
    return outputs


def list_legacy_files(directory: Path, command: str) -> list[Path]:
    """Return the files that `command` of release 0.3.0 wrote in `directory`, judging by their names."""
    if (directory / RECORD_DIRECTORY / f"{command}.json").exists():
        return []
    if command == "report" and (index := directory / _LEGACY_REPORT_INDEX).is_file():
        names = {*index.read_text("utf-8", "replace").splitlines(), index.name}
        return [path for path in directory.iterdir() if path.name in names and path.is_file()]
    markers, patterns = _LEGACY_LAYOUTS.get(command, ((), ()))
    if not all((directory / name).is_file() for name in markers):
        return []
    paths = [path for pattern in patterns for path in directory.glob(pattern) if path.is_file()]
    return paths + list_legacy_files(directory / "student", command) if command == "train" else paths


def _load_records(directory: Path) -> list[OutputRecord]:
    return list(filter(None, map(load_record, sorted((directory / RECORD_DIRECTORY).glob("*.json")))))
