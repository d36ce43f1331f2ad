"""Display titles, colors and line styles of labels."""

from itertools import chain, cycle

import pandas as pd

from data_builders.labels import normalize_labels
from keras_senti.translation import Translator

# Listed by CIELAB lightness, in steps of at least 12, so that they differ in grayscale. Neighbors also differ
# along the blue-yellow axis, which readers with deuteranopia see.
_BLACK, _NAVY, _RED, _BLUE, _GRAY, _YELLOW = "#2a1f24", "#24409a", "#bf3a0f", "#2f92d6", "#aab1b9", "#f7d046"
_LABEL_COLORS = {
    "negative": _RED,
    "neutral": _GRAY,
    "positive": _BLUE,
    "angry": _RED,
    "happy": _BLUE,
    "fear": _BLACK,
    "sad": _NAVY,
    "surprise": _YELLOW,
}
_FALLBACK_COLORS = [_RED, _BLUE, _YELLOW, _NAVY, _GRAY, _BLACK, "#009e73", "#cc79a7", "#882255", "#999933"]
_CHINESE_TITLES = {
    "negative": "负面",
    "neutral": "中性",
    "positive": "正面",
    "angry": "愤怒",
    "happy": "高兴",
    "fear": "恐惧",
    "sad": "悲伤",
    "surprise": "惊奇",
}
_LINE_STYLES = ["solid", "dashed", "dashdot"]


def _get_canonical_labels(labels: list[str]) -> dict[str, str]:
    # The list is doubled because `normalize_labels` may treat a label that occurs once as a typo.
    return dict(zip(labels, normalize_labels(labels * 2), strict=False))


def get_label_titles(labels: list[str], translate: Translator) -> dict[str, str]:
    """Return each label's display title. An unrecognized label is its own title."""
    return {
        label: translate(name.capitalize(), _CHINESE_TITLES[name]) if name in _CHINESE_TITLES else label
        for label, name in _get_canonical_labels(labels).items()
    }


def get_label_colors(labels: list[str]) -> dict[str, str]:
    """Return each label's color. Colors repeat only when there are more labels than colors."""
    labels_by_color = {
        _LABEL_COLORS[name]: label
        for label, name in _get_canonical_labels(labels).items()
        if name in _LABEL_COLORS
    }
    fixed_colors = {label: color for color, label in labels_by_color.items()}
    unused_colors = (color for color in _FALLBACK_COLORS if color not in labels_by_color)
    fallback_colors = chain(unused_colors, cycle(_FALLBACK_COLORS))
    return {label: fixed_colors.get(label) or next(fallback_colors) for label in labels}


def get_label_line_styles(labels: list[str]) -> dict[str, str]:
    """Return each label's matplotlib line style, for lines that share one axes."""
    return dict(zip(labels, cycle(_LINE_STYLES)))


def choose_default_focus(labels: list[str], counts: pd.Series) -> str:
    """Return the negative label if there is one, or else the non-neutral label with the highest count."""
    names = _get_canonical_labels(labels)
    return max(
        labels, key=lambda label: (names[label] == "negative", names[label] != "neutral", counts[label])
    )
