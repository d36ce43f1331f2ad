"""`bert_multi_aspect` against the paper's sentence pairs, in Keras and torch, on bdci2018_car.

    python benchmarks/aspects.py [--precision mixed_bfloat16]

All systems use the same 12-layer encoder, and are timed from raw text to the probabilities of ten aspects.
torch sorts the pairs by length, and uses the faster of two batch sizes. Requires the `peers` extra.
"""

import argparse
import functools
from collections.abc import Callable

import numpy as np
import peers
import torch

import zoo
from keras_senti.timing import Timer
from keras_senti.training.labelled_data import DataSource
from keras_senti.training.splits import load_aspect_splits


def build_torch_scorer(second_sentences: list[str], bfloat16: bool) -> Callable[[list[str], int], np.ndarray]:
    model = peers.transformers.BertForSequenceClassification.from_pretrained(peers.ENCODER, num_labels=4)
    model = model.eval().to(torch.bfloat16 if bfloat16 else torch.float32)

    @torch.inference_mode()
    def score_pairs(texts: list[str], batch_size: int) -> np.ndarray:
        pairs = [(text, sentence) for text in texts for sentence in second_sentences]
        features = peers.tokenizer(pairs, truncation=True, max_length=peers.MAX_LENGTH)
        indices = np.argsort(list(map(len, features["input_ids"])))
        probabilities = np.empty((len(indices), 4), np.float32)
        for rows in np.split(indices, range(batch_size, len(indices), batch_size)):
            batch = {name: [values[row] for row in rows] for name, values in features.items()}
            logits = model(**peers.tokenizer.pad(batch, return_tensors="pt")).logits
            probabilities[rows] = logits.float().softmax(1)
        return probabilities.reshape(len(texts), -1, 4)

    return score_pairs


def measure_throughput(score_texts: Callable[[list[str]], np.ndarray], texts: list[str]) -> float:
    """Return posts per second, after a warm-up call."""
    score_texts(texts[:2])
    with Timer() as timer:
        score_texts(texts)
    return len(texts) / timer.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--precision", choices=["float32", "mixed_bfloat16"], default="float32")
    parser.add_argument("--posts", type=int, default=48)
    arguments = parser.parse_args()
    splits = load_aspect_splits(DataSource(["bdci2018_car"]))
    texts = splits.test["text"].sample(arguments.posts, random_state=0).tolist()

    throughputs = {}
    for name in "bert_multi_aspect", "bert_pair_absa":
        model = zoo.get(name, aspects=splits.keywords, precision=arguments.precision)
        throughputs[name] = measure_throughput(functools.partial(model.predict, verbose=0), texts)
    second_sentences = [" ".join(words) for words in splits.keywords.values()]
    score_pairs = build_torch_scorer(second_sentences, arguments.precision != "float32")
    scorers = [functools.partial(score_pairs, batch_size=batch_size) for batch_size in (8, 32)]
    fastest_scorer = max(scorers, key=lambda scorer: measure_throughput(scorer, texts[:6]))
    throughputs["torch pairs"] = measure_throughput(fastest_scorer, texts)
    for name, throughput in throughputs.items():
        print(f"{name:20}{throughput:8.2f} posts/s{throughput / throughputs['torch pairs']:8.1f}x")


if __name__ == "__main__":
    main()
