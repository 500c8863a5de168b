"""Given a module and its .npy inputs, prints the median nanoseconds of a call from Python.

With `--threads` first, it prints the nanoseconds for each call of one thread, and then of two.
"""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import yuree

SECONDS = 0.3


def time_calls(model: yuree.Model, inputs: list[object]) -> list[int]:
    times, end = [], time.monotonic() + SECONDS
    while time.monotonic() < end:
        started = time.perf_counter_ns()
        model.run(inputs)
        times.append(time.perf_counter_ns() - started)
    return times


def time_together(models: list[yuree.Model], inputs: list[object]) -> float:
    with ThreadPoolExecutor(len(models)) as pool:
        started = time.perf_counter_ns()
        calls = sum(pool.map(lambda model: len(time_calls(model, inputs)), models))
        return (time.perf_counter_ns() - started) / calls


def main(arguments: list[str]) -> None:
    module, *files = [it for it in arguments if it != "--threads"]
    first, inputs = yuree.load(module), [np.load(file) for file in files]
    first.run(inputs)
    if "--threads" in arguments:
        second = first.clone()
        second.run(inputs)
        print(time_together([first], inputs), time_together([first, second], inputs))
    else:
        print(statistics.median(time_calls(first, inputs)))


if __name__ == "__main__":
    main(sys.argv[1:])
