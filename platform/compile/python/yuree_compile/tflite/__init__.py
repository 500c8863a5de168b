"""Imports a TensorFlow Lite file as linalg on tensors, with its reference kernels' arithmetic."""
