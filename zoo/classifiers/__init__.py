"""The Keras model classes, and batched prediction."""
