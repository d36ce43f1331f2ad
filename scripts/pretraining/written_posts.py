"""Model-written short comments, negations and emoticons, which the public corpora lack."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

OPPOSITE = {"negative": "positive", "positive": "negative"}
TEMPLATE_WEIGHTS = {"plain": 0.3, "negating": 0.55, "whole": 0.08, "emoticon": 0.07}


def generate_posts(post_count: int, words: dict[str, list[str]] | None = None) -> pd.DataFrame:
    """Return `text` and `polarity` of posts assembled at random from phrases.toml, or with other `words`."""
    phrases = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))
    phrases = {name: {key: value.split() for key, value in table.items()} for name, table in phrases.items()}
    phrases["words"] = words or phrases["words"]
    random = np.random.default_rng(0)

    def choose_phrase(table: str, key: str, probability: float = 1.0) -> str:
        choices = phrases[table][key]
        return choices[random.integers(len(choices))] if random.random() < probability else ""

    def generate_post(template: str) -> tuple[str, str]:
        suffix = choose_phrase("around", "after", 0.3)
        if template in ("plain", "negating"):
            label = random.choice(list(OPPOSITE))
            phrase = choose_phrase("frames", template).format(choose_phrase("words", label))
            text = choose_phrase("around", "before", 0.6) + phrase + suffix
            return text, label if template == "plain" else OPPOSITE[label]
        label = random.choice(["negative", "neutral", "positive"])
        if template == "whole":
            return choose_phrase("whole", label) + suffix, label
        emoticons = choose_phrase("emoticons", label) * random.integers(1, 4)
        return choose_phrase("around", "before", 0.5) + emoticons, label

    templates = random.choice(list(TEMPLATE_WEIGHTS), post_count, p=list(TEMPLATE_WEIGHTS.values()))
    return pd.DataFrame(map(generate_post, templates), columns=["text", "polarity"])
