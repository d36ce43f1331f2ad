"""Reading province outlines from the user's GeoJSON file."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data_builders.errors import InputError
from data_builders.posts.provinces import parse_province

_MAX_FILE_BYTES = 100_000_000
_NESTING_DEPTHS = {"LineString": 0, "MultiLineString": 1, "Polygon": 1, "MultiPolygon": 2}


@dataclass(frozen=True)
class Outline:
    province: str | None  # features that are not provinces are drawn too, so that the map is complete
    rings: list[NDArray[np.float64]]
    closed: bool


def read_outlines(source: str | os.PathLike[str]) -> list[Outline]:
    path = Path(source).expanduser()
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise InputError(
            f"{path}: exceeds the limit of {_MAX_FILE_BYTES // 10**6} MB. Simplify its geometry."
        )
    try:
        outlines = [
            _parse_feature(feature)
            for feature in json.loads(path.read_bytes())["features"]
            if (feature["geometry"] or {}).get("type") in _NESTING_DEPTHS
        ]
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise InputError(
            f"{path}: not a GeoJSON FeatureCollection in UTF-8. Export it again in that format."
        ) from None
    if not any(outline.province for outline in outlines):
        raise InputError(
            f'{path}: no feature names a province. Give each feature a property such as "name": "湖北省".'
        )
    return outlines


def _parse_feature(feature: dict[str, Any]) -> Outline:
    geometry_type, coordinates = feature["geometry"]["type"], [feature["geometry"]["coordinates"]]
    for _ in range(_NESTING_DEPTHS[geometry_type]):
        coordinates = [child for parent in coordinates for child in parent]
    rings = [np.array(ring, float)[:, :2] for ring in coordinates if ring]
    if not rings or not all(np.isfinite(ring).all() for ring in rings):
        raise ValueError(f"{geometry_type} has empty or non-finite coordinates")
    # Name properties take precedence, since another property may hold the country or the capital.
    properties = sorted(
        (feature.get("properties") or {}).items(), key=lambda item: "name" not in item[0].lower()
    )
    provinces = (parse_province(value) for _, value in properties if isinstance(value, str))
    return Outline(next(filter(None, provinces), None), rings, closed="Polygon" in geometry_type)
