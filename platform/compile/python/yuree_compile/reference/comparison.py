"""Tells a wrong result from one that was rounded differently.

How far rounding can move a result depends on the model. So where a fixed tolerance is passed,
the model's runtime is run on inputs that are nudged by about one rounding, and a multiple of how
far its own result then moves is allowed too.
"""

from collections.abc import Sequence

import numpy as np

from ..model import Function, Port
from .runtimes import Array, OnnxRuntime, Runtime

# Of an element's magnitude plus the mean magnitude.
RELATIVE = 1e-3
ABSOLUTE = 1e-6
# Of the largest magnitude, for floats from a model that is quantised or has 16-bit floats.
COARSE = 2e-2
# For quantised results, by their size in bytes.
STEPS = {1: 1, 2: 32}

NUDGES = 4
MARGIN = 4


def difference(
    runtime: Runtime,
    function: Function,
    inputs: Sequence[Array],
    expected: Sequence[Array],
    actual: Sequence[Array],
) -> str | None:
    """How `actual` departs from `expected`, if that is by more than rounding."""
    if len(actual) != len(expected):
        return f"there are {len(actual)} results, not {len(expected)}"
    results = []
    for port, wanted, given in zip(function.results, expected, actual, strict=True):
        if given.shape != wanted.shape or given.itemsize != wanted.itemsize:
            return f"`{port.name}` is {describe(given)}, not {describe(wanted)}"
        # A plain module forgets which integers are unsigned or Boolean.
        results.append((port, wanted, given.view(wanted.dtype)))
    if not any(outliers(*result, False, []).any() for result in results):
        return None

    is_coarse, random = runtime.rounds_coarsely(), np.random.default_rng(0)
    ports = list(zip(function.inputs, inputs, strict=True))
    runtimes = (with_nudged_constants(runtime, inputs, is_coarse, random) for _ in range(NUDGES))
    nudged = [each.run([nudge(*it, is_coarse, random) for it in ports]) for each in runtimes]
    for index, (port, wanted, given) in enumerate(results):
        others = [run[index] for run in nudged if run[index].shape == wanted.shape]
        wrong = outliers(port, wanted, given, is_coarse, others)
        if wrong.any():
            worst = int(np.argmax(np.where(wrong, distance(wanted, given), -1)))
            return (
                f"element {worst} of `{port.name}` is {given.flat[worst]!s}, not "
                f"{wanted.flat[worst]!s}; {wrong.sum()} of {wrong.size} are wrong"
            )
    return None


def outliers(
    port: Port, wanted: Array, given: Array, is_coarse: bool, others: list[Array]
) -> Array:
    """Which elements are wrong. `others` are the results for nudged inputs."""
    errors, moves = distance(wanted, given), [distance(wanted, it) for it in others]
    reach = MARGIN * max((np.max(it[np.isfinite(it)], initial=0) for it in moves), default=0)
    if wanted.dtype.kind in "fc":
        sizes = np.nan_to_num(np.abs(wanted).astype(float), posinf=0)
        fixed = RELATIVE * (sizes + sizes.sum() / max(sizes.size, 1)) + ABSOLUTE
        allowed = reach + (COARSE * np.max(sizes, initial=0) if is_coarse else 0) + fixed
    elif wanted.dtype.kind != "b" and wanted.itemsize in STEPS and (port.quantisation or is_coarse):
        allowed = reach + STEPS[wanted.itemsize]
    else:
        # An index or a truth is right or wrong, but rounding may decide a near tie.
        ties = MARGIN * max((np.count_nonzero(it) for it in moves), default=0)
        return np.asarray((wanted != given) & (np.count_nonzero(wanted != given) > ties))
    return np.asarray(errors > allowed)


def distance(first: Array, second: Array) -> Array:
    """Zero between two NaNs, and infinite between a NaN and a number."""
    with np.errstate(invalid="ignore"):
        gaps = np.nan_to_num(np.abs(first.astype(complex) - second), nan=np.inf, posinf=np.inf)
    return np.where((first == second) | (np.isnan(first) & np.isnan(second)), 0, gaps)


def with_nudged_constants(
    runtime: Runtime, inputs: Sequence[Array], is_coarse: bool, random: np.random.Generator
) -> Runtime:
    """Indices cannot be nudged, so a quantised model that takes nothing else has its biases moved."""
    has_only_indices = all(it.dtype.kind in "iu" and it.itemsize > 2 for it in inputs)
    if not isinstance(runtime, OnnxRuntime) or not is_coarse or not has_only_indices:
        return runtime
    constants = {
        name: nudge_floats(it, random.choice([-1, 1], it.shape))
        for name, it in runtime.vectors().items()
    }
    return OnnxRuntime(runtime.model, runtime.function, constants)


def nudge_floats(array: Array, signs: Array) -> Array:
    return np.asarray(array * (1 + 8 * signs * np.finfo(array.dtype).eps), array.dtype)


def nudge(port: Port, array: Array, is_coarse: bool, random: np.random.Generator) -> Array:
    signs = random.choice([-1, 1], array.shape)
    # A coarse rounding falls the other way for only a few elements.
    few = signs * (random.random(array.shape) < max(1 / 8, 1 / max(array.size, 1)))
    if array.dtype.kind == "f" and is_coarse:
        step = np.max(np.abs(array[np.isfinite(array)]), initial=0) / 128
        return np.asarray(array + few * step, array.dtype)
    if array.dtype.kind == "f":
        return nudge_floats(array, signs)
    if array.dtype.kind in "iu" and array.itemsize in STEPS and (port.quantisation or is_coarse):
        limits = np.iinfo(array.dtype)
        return np.asarray(np.clip(array + few, limits.min, limits.max), array.dtype)
    return array


def describe(array: Array) -> str:
    return "x".join([*map(str, array.shape), array.dtype.name])
