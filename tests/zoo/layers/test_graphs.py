"""The graph layers against NumPy implementations of the papers' equations."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest
import tensorflow as tf
from scipy.special import softmax

from zoo.layers.corpus_graph import GraphConvolutions
from zoo.layers.mixture import Mixture
from zoo.models.components import graphs

VOCABULARY_SIZE, HIDDEN_SIZE = 12, 5


def generate_posts(random, lengths, vocabulary_size=VOCABULARY_SIZE):
    return [random.integers(vocabulary_size, size=length).astype("int32") for length in lengths]


def pack_posts(posts):
    return tf.constant(np.concatenate(posts)), tf.constant([len(post) for post in posts])


def list_edges(post, index, window):
    """Return the `(source, target)` word ids of the edges into `post[index]`."""
    return [(source, post[index]) for source in post[max(index - window, 0) : index + window + 1]]


@pytest.mark.parametrize("window", [1, 4])
def test_message_passing_matches_equations_4_and_5(window):
    random = np.random.default_rng(window)
    corpus = generate_posts(random, [9, 1, 14, 3, 7], VOCABULARY_SIZE - 1)
    posts = generate_posts(random, [1, 11, 2, 6])
    edge_counts = Counter(
        edge for post in corpus for index in range(len(post)) for edge in list_edges(post, index, window)
    )
    frequent_edges = sorted(edge for edge, count in edge_counts.items() if count >= 2)
    assert 0 < len(frequent_edges) < len(edge_counts)
    weights, gates = random.normal(size=len(frequent_edges) + 1), random.random(VOCABULARY_SIZE)
    edge_weights, public_weight = dict(zip(frequent_edges, weights, strict=False)), weights[-1]
    table = random.normal(size=(VOCABULARY_SIZE, HIDDEN_SIZE)).astype("float32")

    expected = []
    for post in posts:
        for index, word in enumerate(post):
            edges = list_edges(post, index, window)
            message = np.max([edge_weights.get(edge, public_weight) * table[edge[0]] for edge in edges], 0)
            expected.append((1 - gates[word]) * message + gates[word] * table[word])

    layer = graphs.build_message_passing(corpus, VOCABULARY_SIZE, window)
    np.testing.assert_array_equal(layer.edge_weights, np.ones(len(frequent_edges) + 1))
    layer.edge_weights.assign(weights)
    layer.gates.assign(gates)
    ids, lengths = pack_posts(posts)
    np.testing.assert_allclose(layer(tf.gather(table, ids), ids, lengths), expected, atol=1e-5)


def test_message_passing_gradient_matches_finite_differences_with_repeated_words():
    random = np.random.default_rng(0)
    posts = generate_posts(random, [12, 1, 5], vocabulary_size=3)
    layer = graphs.build_message_passing(posts[:1], 4, 2)
    layer.edge_weights.assign(random.uniform(0.5, 1.5, layer.edges))
    table = tf.Variable(random.normal(size=(4, HIDDEN_SIZE)), dtype="float32")
    ids, lengths = pack_posts(posts)
    upstream = random.normal(size=(len(ids), HIDDEN_SIZE))

    def compute_loss():
        return tf.reduce_sum(layer(tf.gather(table, ids), ids, lengths) * upstream)

    variables = table, layer.edge_weights.value, layer.gates.value
    with tf.GradientTape() as tape:
        initial_loss = compute_loss()
    for variable, gradient in zip(variables, tape.gradient(initial_loss, variables), strict=True):
        step = random.normal(0, 3e-4, variable.shape).astype("float32")
        variable.assign_add(step)
        difference = compute_loss() - initial_loss
        variable.assign_sub(step)
        assert float(difference) == pytest.approx(np.sum(tf.convert_to_tensor(gradient) * step), rel=0.02)


def test_message_passing_memory_is_linear_in_edge_count():
    vocabulary_size, random = 50_000, np.random.default_rng(0)

    def build_layer(post_count):
        posts = generate_posts(random, [20] * post_count, vocabulary_size) * 2
        tracemalloc.start()
        layer = graphs.build_message_passing(posts, vocabulary_size, 4)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return layer, posts, peak_bytes

    (small, _, _), (large, posts, peak_bytes) = build_layer(200), build_layer(2000)
    assert large.edges == pytest.approx(10 * small.edges, rel=0.05)
    assert sum(weight.numpy().nbytes for weight in large.weights) == 12 * large.edges + 4 * vocabulary_size
    assert peak_bytes < 200 * large.edges

    # The edge keys of the highest ids exceed 2**31, and must still be found.
    large.edge_weights.assign(np.append(np.full(large.edges - 1, 3.0), 1.0))
    ids, lengths = pack_posts(posts[:200])
    assert int(max(ids)) ** 2 > 2**31
    np.testing.assert_allclose(large(tf.ones((len(ids), 1)), ids, lengths), 2)


def build_dense_graph(corpus, window):
    """Return Yao's adjacency matrix over the words and then the corpus's posts, and the words' IDF."""
    windows = [
        post[start : start + window] for post in corpus for start in range(max(len(post) - window, 0) + 1)
    ]
    incidence = np.array([np.isin(range(VOCABULARY_SIZE), words) for words in windows], float)
    counts = np.array([np.bincount(post, minlength=VOCABULARY_SIZE) for post in corpus])
    with np.errstate(divide="ignore", invalid="ignore"):
        pmi = np.log(incidence.T @ incidence / len(windows) / np.outer(incidence.mean(0), incidence.mean(0)))
        idf = np.where(counts.any(0), np.log(len(corpus) / (counts > 0).sum(0)), 0)
    word_edges = np.where(pmi > 0, pmi, 0)
    np.fill_diagonal(word_edges, 1)
    return np.block([[word_edges, (counts * idf).T], [counts * idf, np.eye(len(corpus))]]), idf


@pytest.mark.parametrize("with_features", [False, True])
def test_graph_convolutions_match_dense_graph_with_post_as_new_node(with_features, monkeypatch):
    monkeypatch.setattr(graphs, "_CHUNK_SIZE", 4)
    random = np.random.default_rng(1)
    corpus = generate_posts(random, [9, 1, 14, 3, 7, 2], VOCABULARY_SIZE - 1)
    posts = generate_posts(random, [1, 11, 2])
    posts.append(np.array([VOCABULARY_SIZE - 1], "int32"))  # a word that is not in the corpus
    table = tf.Variable(random.normal(size=(VOCABULARY_SIZE, HIDDEN_SIZE)), dtype="float32")
    features = tf.constant(random.normal(size=(len(posts), HIDDEN_SIZE)) * with_features, "float32")
    corpus_adjacency, idf = build_dense_graph(corpus, 4)

    def convolve_dense(post, post_features):
        adjacency = np.pad(corpus_adjacency, (0, 1))
        tfidf = np.bincount(post, minlength=VOCABULARY_SIZE) * idf
        adjacency[-1, :VOCABULARY_SIZE] = adjacency[:VOCABULARY_SIZE, -1] = tfidf
        adjacency[-1, -1] = 1
        degrees = np.append(corpus_adjacency.sum(1), adjacency[-1].sum())
        adjacency = (adjacency / np.sqrt(np.outer(degrees, degrees))).astype("float32")
        node_features = tf.concat([table, tf.zeros((len(corpus), HIDDEN_SIZE)), post_features[None]], 0)
        return (adjacency @ tf.nn.relu(adjacency @ node_features))[-1]

    with tf.GradientTape(persistent=True) as tape:
        expected = tf.stack(list(map(convolve_dense, posts, features, strict=True)))
        node_ids, *subgraph = graphs.build_corpus_graph(corpus, VOCABULARY_SIZE, 4)(*pack_posts(posts))
        actual = GraphConvolutions()(tf.gather(table, node_ids), *subgraph, *[features] * with_features)
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    gradient = tf.convert_to_tensor(tape.gradient(actual, table))
    np.testing.assert_allclose(gradient, tape.gradient(expected, table), atol=1e-5)


@pytest.mark.parametrize("weight", [0, 0.7, 1])
def test_mixture_matches_equation_1_with_extreme_logits(weight):
    first, second = tf.constant([[1.0, 2, 0], [500, 0, -500]]), tf.constant([[0.0, -1, 3], [0, 500, -500]])
    with tf.GradientTape() as tape:
        tape.watch([first, second])
        log_probabilities = Mixture(weight)(first, second)
    expected = weight * softmax(first, 1) + (1 - weight) * softmax(second, 1)
    np.testing.assert_allclose(np.exp(log_probabilities), expected, atol=1e-6)
    assert np.isfinite([log_probabilities, *tape.gradient(log_probabilities, [first, second])]).all()
