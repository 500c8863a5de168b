"""Draws small TensorFlow Lite and ONNX models, with answers from their own runtimes."""
