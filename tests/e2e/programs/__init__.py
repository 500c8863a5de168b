"""NumPy's answers. Each generator in `NAME.py` is one case of `NAME.mlir`."""
