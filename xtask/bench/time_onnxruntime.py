"""Prints onnxruntime's least time for one call on one thread, and the memory that it adds to
Python with NumPy."""

import json
import sys
import time
from pathlib import Path

import numpy as np

SECONDS = 0.5


def peak_bytes() -> int:
    """`getrusage` would count the peak of the process that started this one."""
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def main(folder: Path) -> None:
    baseline = peak_bytes()
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    inputs = dict(np.load(folder / "inputs.npz"))
    session.run(None, inputs)
    times, end = [], time.monotonic() + SECONDS
    while time.monotonic() < end:
        started = time.perf_counter_ns()
        session.run(None, inputs)
        times.append(time.perf_counter_ns() - started)
    print(json.dumps({"min_ns": min(times), "peak_bytes": peak_bytes() - baseline}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
