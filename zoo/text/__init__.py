"""Text processing in core TensorFlow ops, so that it is part of every model and every export."""
