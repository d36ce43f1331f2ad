"""Agreement of each encoder's token ids and hidden states with those of transformers, on real posts.

    python benchmarks/encoders.py google-bert/bert-base-multilingual-cased FacebookAI/xlm-roberta-base

Requires the `peers` extra.
"""

import argparse
import json
import operator

import numpy as np
import tensorflow as tf
import transformers

import zoo
from data_builders import corpora
from zoo.layers.inspection import find_layers
from zoo.options import BertOptions
from zoo.text.cleaning import clean
from zoo.text.tokenizer import SubwordTokenizer

POSTS_PER_CORPUS = 5000
EDGE_CASES = ["OK，Café 真的太好了 (๑•̀ㅂ•́)و 한국어 ありがとう😀", ""]
TRUNCATION = {"truncation": True, "max_length": BertOptions.max_length}


def compare_encoder(encoder: str, id_posts: list[str], state_posts: list[str]) -> dict[str, float]:
    backbone = zoo.get_backbone(encoder)
    casing = {} if BertOptions(encoder=encoder).keeps_case else {"do_lower_case": True}
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, **casing)

    texts = clean(id_posts, backbone)
    ids, lengths, _ = find_layers(backbone, SubwordTokenizer)[0](tf.constant(texts))
    actual_ids = tf.RaggedTensor.from_row_lengths(ids, lengths).to_list()
    expected_ids = tokenizer(texts, **TRUNCATION)["input_ids"]

    outputs = backbone(tf.constant(state_posts))
    batch = tokenizer(clean(state_posts, backbone), padding=True, return_tensors="pt", **TRUNCATION)
    expected = transformers.AutoModel.from_pretrained(encoder).requires_grad_(False)(**batch)
    differences = np.abs(outputs["sequence_output"].numpy() - expected.last_hidden_state.numpy())
    return {
        "posts_with_identical_ids": sum(map(operator.eq, actual_ids, expected_ids, strict=True)),
        "max_hidden_state_difference": float(differences[outputs["padding_mask"].numpy()].max()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("encoders", nargs="+")
    arguments = parser.parse_args()
    ncov, weibo = (corpora.load(name).splits for name in ("ncov2020", "weibo2018"))
    id_posts = [post for splits in (ncov, weibo) for post in splits["train"]["text"][:POSTS_PER_CORPUS]]
    state_posts = [*ncov["validation"]["text"][:3], *EDGE_CASES]
    for encoder in arguments.encoders:
        print(json.dumps({encoder: compare_encoder(encoder, id_posts, state_posts)}), flush=True)


if __name__ == "__main__":
    main()
