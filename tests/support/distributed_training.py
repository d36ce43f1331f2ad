"""Run as a script by test_workers.py, since devices and workers are configured before TensorFlow starts."""

import json
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import keras_senti
import zoo
from keras_senti.training import checkpoints

_compile_recipe = zoo.Classifier.compile_recipe


def compile_with_sgd(model):
    """Compile with an optimizer whose update is linear in the gradient, so that updates can be compared."""
    _compile_recipe(model)
    model.compile(keras.optimizers.SGD(0.1, momentum=0.5), model.loss, metrics=["accuracy"])


def flatten_variables(variables):
    return np.concatenate([np.ravel(variable) for variable in variables if variable.dtype == "float32"])


def run_mirrored_job(directory, job):
    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    mirrored_strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    for name, (options, texts, labels, batch_size) in job["fits"].items():
        updates = []
        for strategy in tf.distribute.get_strategy(), mirrored_strategy:
            with strategy.scope():
                model = zoo.get(name, **options)
                compile_with_sgd(model)
            initial_weights = flatten_variables(model.weights)
            model.fit(texts, labels, batch_size, shuffle=False, verbose=0)
            updates.append(flatten_variables(model.weights) - initial_weights)
        np.save(directory / f"{name}.npy", updates)
    options = {"buckets": 101, "fgm_epsilon": 0, "epochs": 2, "strategy": mirrored_strategy}
    keras_senti.train("student", directory / "posts.csv", directory / "mirrored", **options)


def run_worker_job(directory, job, index):
    save_variables = checkpoints.save_variables

    def record_state(file, variables, **extra_arrays):
        save_variables(file, variables, **extra_arrays)
        np.save(directory / "state.npy", flatten_variables(variables))

    checkpoints.save_variables, zoo.Classifier.compile_recipe = record_state, compile_with_sgd
    keras_senti.train(**job["train"], out=directory / index, strategy="multi_worker")


if __name__ == "__main__":
    mode, directory, *arguments = sys.argv[1:]
    run_job = {"mirrored": run_mirrored_job, "worker": run_worker_job}[mode]
    run_job(Path(directory), json.loads(Path(directory, "job.json").read_text("utf-8")), *arguments)
