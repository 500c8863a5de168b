"""Prints the mean nanoseconds that LiteRT's default kernels take for one call, on one thread."""

import statistics
import sys
import time

import numpy as np
from ai_edge_litert.interpreter import Interpreter

SECONDS = 0.3


def main(model: str, sample: str) -> None:
    interpreter = Interpreter(model_path=model, num_threads=1)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], np.load(sample))
    times, end = [], time.monotonic() + SECONDS
    while time.monotonic() < end:
        started = time.perf_counter_ns()
        interpreter.invoke()
        times.append(time.perf_counter_ns() - started)
    print(statistics.fmean(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
