"""Initializing a student's character embeddings from its teacher."""

import numpy as np

import zoo
from zoo.layers.inspection import find_encoder_embedding, find_layers
from zoo.text.tokenizer import SubwordTokenizer

_STANDARD_DEVIATION = 0.3


def initialize_embeddings_from_teacher(student: zoo.Classifier, teacher: zoo.Classifier) -> None:
    """Set the student's character embeddings to the principal components of a BERT teacher's."""
    tokenizers = find_layers(teacher, SubwordTokenizer)  # type: ignore[type-abstract]
    teacher_embedding = find_encoder_embedding(teacher)
    if not tokenizers or teacher_embedding is None:
        return
    token_ids = tokenizers[0].get_token_ids()
    characters = [
        character for character in student.get_layer("characters").alphabet if character in token_ids
    ]
    vectors = teacher_embedding.get_weights()[0][[token_ids[character] for character in characters]]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(0)

    student_embedding = student.get_layer("character_vectors")
    (table,) = student_embedding.get_weights()
    _, components = np.linalg.eigh(vectors.T @ vectors)
    vectors = vectors @ components[:, ::-1][:, : table.shape[1]]
    rows = student.get_layer("characters").ids[list(map(ord, characters))]
    table[rows, : vectors.shape[1]] = vectors * _STANDARD_DEVIATION / vectors.std()
    student_embedding.set_weights([table])
