"""What `predict` recorded about the files that it scored."""

import json
from dataclasses import dataclass
from pathlib import Path

from data_builders.io.output_records import find_record
from data_builders.posts import ReadReport
from keras_senti.scoring.loading import is_pretrained_name


@dataclass(frozen=True)
class Provenance:
    """Each field is None or empty if any input file lacks a record, having been moved or edited."""

    model_names: str | None
    model_sources: list[str]  # paths and pretrained names
    aspect_source: str | None  # "keywords" or "model"
    region_sources: str | None  # as in `ReadReport["region"]`


def read_provenance(read_report: ReadReport) -> Provenance:
    paths = [Path(file["path"]) for file in read_report.get("files", [])]
    records = [find_record(path) if path.is_file() else None for path in paths]  # a DataFrame has no file
    metadata = [record.metadata if record else {} for record in records]

    def join_values(values: list[str | None]) -> str | None:
        return ", ".join(dict.fromkeys(filter(None, values))) if values and all(values) else None

    sources = [item.get("model_path") or item.get("model", "") for item in metadata]
    is_known = all(Path(source).is_absolute() or is_pretrained_name(source) for source in sources)
    return Provenance(
        model_names=join_values([item.get("model") for item in metadata]),
        model_sources=list(dict.fromkeys(sources)) if is_known else [],
        aspect_source=join_values([item.get("aspect_source") for item in metadata]),
        region_sources=join_values([json.loads(item.get("region", "null")) for item in metadata]),
    )
