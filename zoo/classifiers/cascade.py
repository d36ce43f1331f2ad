"""A student that defers its low-margin posts to a teacher, as one model."""

import dataclasses
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from data_builders.errors import InputError
from zoo.classifiers.classifier import Classifier
from zoo.inputs import Texts

_TEACHER_BATCH_SIZE = 24  # in windows; bounds the teacher's memory, however many posts are deferred


def compute_margins(probabilities: tf.Tensor | np.ndarray) -> tf.Tensor:
    """Return each post's highest probability minus its second highest."""
    top_two = tf.math.top_k(probabilities, 2).values
    return top_two[:, 0] - top_two[:, 1]


@keras.saving.register_keras_serializable("zoo")
class SecondOpinion(keras.Layer):
    """Replaces the probabilities whose margin is below `threshold` with those of `teacher`."""

    def __init__(self, teacher: Classifier, threshold: float, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.teacher, self.threshold = teacher, threshold
        self.built = True

    def call(self, text: tf.Tensor, probabilities: tf.Tensor) -> tf.Tensor:
        deferred_indices = tf.where(compute_margins(probabilities) < self.threshold)

        def replace_deferred() -> tf.Tensor:
            texts, splitter = tf.gather_nd(text, deferred_indices), self.teacher.get_window_splitter()
            updates = (
                splitter.predict_batch(self._predict_with_teacher, texts)
                if splitter
                else self._predict_with_teacher(texts)
            )
            return tf.tensor_scatter_nd_update(probabilities, deferred_indices, updates)

        return tf.cond(tf.size(deferred_indices) > 0, replace_deferred, lambda: probabilities)

    def _predict_with_teacher(self, windows: tf.Tensor) -> tf.Tensor:
        def append_batch(probabilities: tf.Tensor) -> list[tf.Tensor]:
            batch = windows[tf.shape(probabilities)[0] :][:_TEACHER_BATCH_SIZE]
            return [tf.concat([probabilities, self.teacher(batch, training=False, truncate=True)], 0)]

        class_count = len(self.teacher.labels)
        (probabilities,) = tf.while_loop(
            lambda probabilities: tf.shape(probabilities)[0] < tf.size(windows),
            append_batch,
            [tf.zeros([0, class_count])],
            [tf.TensorShape([None, class_count])],
        )
        return probabilities

    def compute_output_spec(
        self, text: keras.KerasTensor, probabilities: keras.KerasTensor
    ) -> keras.KerasTensor:
        return keras.KerasTensor(probabilities.shape, "float32")

    def get_config(self) -> dict[str, Any]:
        teacher = keras.saving.serialize_keras_object(self.teacher)
        return super().get_config() | {"teacher": teacher, "threshold": self.threshold}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | {"teacher": keras.saving.deserialize_keras_object(config["teacher"])})


@keras.saving.register_keras_serializable("zoo")
class Cascade(Classifier):
    """The result of `zoo.cascade`. It predicts, saves and exports as any `Classifier` does."""

    @property
    def student(self) -> Classifier:
        """The model that scores every post."""
        return next(layer for layer in self.layers if isinstance(layer, Classifier))

    @property
    def teacher(self) -> Classifier:
        """The model that scores the deferred posts."""
        return next(layer.teacher for layer in self.layers if isinstance(layer, SecondOpinion))

    @property
    def batch_tokens(self) -> int:
        return self.student.batch_tokens

    def get_window_splitter(self) -> None:
        """Return None: the student and the teacher each split long posts into their own windows."""

    def embed_texts(self, texts: Texts) -> np.ndarray:
        """Return the student's sentence vectors."""
        return self.student.embed_texts(texts)

    def fit(self, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        """Raise `InputError`: the deferral is not differentiable."""
        raise InputError("A cascade cannot be trained. Fit its .student or its .teacher, or distill again.")


def cascade(student: Classifier, teacher: Classifier, threshold: float) -> Cascade:
    """Combine a fast model and an accurate one.

    Args:
        student: The model that scores every post.
        teacher: The model that scores a post again if the student's margin is below `threshold`.
        threshold: The minimum difference between the student's two highest probabilities.

    Returns:
        A float32 model, whose `seen_posts` are those of both models.

    Raises:
        InputError: If the models' labels differ, or one is an aspect model.

    Example:
        >>> import zoo
        >>> model = zoo.cascade(zoo.get("student", buckets=101), zoo.pretrained(), threshold=0.1)
        >>> model.record.options["threshold"]
        0.1
    """
    if student.aspects or teacher.aspects:
        raise InputError("A cascade joins models that give a post one label, not one for each aspect.")
    if student.labels != teacher.labels:
        raise InputError(
            f"The student's labels are {student.labels} and the teacher's {teacher.labels}. "
            "Train both on the same labels, in the same order."
        )
    student, teacher = student.convert_precision("float32"), teacher.convert_precision("float32")
    text = keras.Input((), dtype="string", name="text")
    probabilities = SecondOpinion(teacher, float(threshold), name="second_opinion")(text, student(text))
    options = student.record.options | {"teacher": teacher.record.model, "threshold": float(threshold)}
    record = dataclasses.replace(student.record, model="cascade", options=options)
    model = Cascade(inputs=text, outputs=probabilities, name="cascade", record=record)
    model.seen_posts = np.concatenate([student.seen_posts, teacher.seen_posts])
    model.compile_recipe()
    return model
