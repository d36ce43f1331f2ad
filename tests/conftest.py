import json
import os
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

SUBJECTS = ["今天", "电影", "这家餐厅", "我们的假期", "天气", "这个手机", "昨天晚上的比赛", "服务"]
WORDS = {"negative": ["失望", "难过"], "neutral": ["一般", "通知"], "positive": ["开心", "喜欢"]}
ASPECTS = {"电影": ["电影", "比赛"], "天气": ["天气", "今天"], "服务": ["服务", "餐厅"]}


@pytest.fixture(scope="session")
def real_data():
    """The directory of the public corpora."""
    if not os.environ.get("KERAS_SENTI_DATA"):
        pytest.skip("KERAS_SENTI_DATA is not set")
    return Path(os.environ["KERAS_SENTI_DATA"])


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A directory with a random two-layer BERT of hidden size 16, whose vocabulary covers `toy_posts`."""
    directory = tmp_path_factory.mktemp("encoder")
    characters = sorted(set("".join([*SUBJECTS, *map("".join, WORDS.values()), "[]#,.!?abcd0123"])))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *characters, "ab", "##b", "##c", "##cd"]
    (directory / "vocab.txt").write_text("\n".join(vocabulary) + "\n", "utf-8")
    config = {
        "model_type": "bert",
        "vocab_size": len(vocabulary),
        "hidden_size": 16,
        "intermediate_size": 32,
        "num_attention_heads": 2,
        "num_hidden_layers": 2,
        "max_position_embeddings": 512,
        "type_vocab_size": 2,
    }
    (directory / "config.json").write_text(json.dumps(config), "utf-8")

    matrices = {
        "embeddings.word_embeddings": (len(vocabulary), 16),
        "embeddings.position_embeddings": (512, 16),
        "embeddings.token_type_embeddings": (2, 16),
        "pooler.dense": (16, 16),
    }
    norms = ["embeddings.LayerNorm"]
    for layer in "encoder.layer.0", "encoder.layer.1":
        for part in "self.query", "self.key", "self.value", "output.dense":
            matrices[f"{layer}.attention.{part}"] = (16, 16)
        matrices |= {f"{layer}.intermediate.dense": (32, 16), f"{layer}.output.dense": (16, 32)}
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
    sample_normal = np.random.default_rng(0).normal
    weights = {f"{name}.weight": sample_normal(0, 0.15, shape) for name, shape in matrices.items()}
    weights |= {
        f"{name}.bias": sample_normal(0, 0.02, shape[0])
        for name, shape in matrices.items()
        if "embed" not in name
    }
    weights |= {f"{name}.gamma": sample_normal(1, 0.05, 16) for name in norms}
    weights |= {f"{name}.beta": sample_normal(0, 0.05, 16) for name in norms}
    weights = {f"bert.{name}": array.astype("float32") for name, array in weights.items()}
    safetensors.numpy.save_file(weights, directory / "model.safetensors")
    return directory


@pytest.fixture(scope="session")
def toy_posts():
    """96 distinct posts and their labels, which one word in each post determines."""
    rows = [
        (text, label)
        for subject in SUBJECTS
        for label, words in WORDS.items()
        for word in words
        for text in (subject + word, f"{word},{subject}!")
    ]
    return [text for text, _ in rows], [label for _, label in rows]


@pytest.fixture(scope="session")
def toy_opinions(toy_posts):
    """The same posts, with a label for each of `ASPECTS`."""
    return toy_posts[0], [
        [label if any(word in text for word in words) else "none" for words in ASPECTS.values()]
        for text, label in zip(*toy_posts, strict=True)
    ]


@pytest.fixture(scope="session")
def tiny_options(tiny_encoder, toy_posts, tmp_path_factory):
    """`tiny_options(name)`: the options that make a model of the zoo small and offline."""
    import zoo

    lexicon = tmp_path_factory.mktemp("lexicon") / "lexicon.csv"
    lexicon.write_text("word,weight\n开心,5\n失望,-5\n", "utf-8")
    dictionary = lexicon.with_name("dictionary.txt")
    words = [*SUBJECTS, *(word for group in WORDS.values() for word in group)]
    dictionary.write_text("".join(f"{word} 10\n" for word in words), "utf-8")
    tiny_values = {
        "dictionary": str(dictionary),
        "buckets": 1009,
        "labels": list(WORDS),
        "seed": 0,
        "encoder": str(tiny_encoder),
        "encoder_layers": 1,
        "encoder_learning_rate": 3e-3,
        "corpus": toy_posts[0],
        "lexicon": str(lexicon),
    }

    def get_options(name):
        entry = zoo.entry(name)
        aspect_options = {"aspects": ASPECTS, "labels": ["none", *WORDS]} if entry.by_aspect else {}
        return {
            key: value for key, value in tiny_values.items() if key in entry.option_types
        } | aspect_options

    return get_options


@pytest.fixture(scope="session")
def tiny_model(tiny_options):
    """`tiny_model(name, **options)`: a small model with the labels of `toy_posts` or `toy_opinions`."""
    import zoo

    return lambda name="bert_fgm_bigru", **options: zoo.get(name, **tiny_options(name) | options)
