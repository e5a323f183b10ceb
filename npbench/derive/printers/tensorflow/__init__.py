"""The printer for TensorFlow."""
