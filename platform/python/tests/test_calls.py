import os
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import yuree

ROOT = Path(__file__).parents[3]
DIGITS = ROOT / "examples/digits/digits.vmfb"
IMAGE = np.load(DIGITS.with_name("sample.npy"))
SCORES = np.load(DIGITS.with_name("expected.npy"))
ADDEND = np.int32([1, 2, 3, 4])


def fixture(name, **options):
    return yuree.load(ROOT / f"tests/conformance/fixtures/{name}.vmfb", **options)


@pytest.mark.parametrize(
    "inputs",
    [
        [IMAGE],
        (IMAGE,),
        IMAGE,
        [IMAGE.tolist()],
        [np.asfortranarray(IMAGE)],
        [IMAGE.astype(">f4")],
        [np.repeat(IMAGE, 2, axis=1)[:, ::2]],
        [np.frombuffer(b"." + IMAGE.tobytes(), np.float32, offset=1).reshape(8, 8)],
        [memoryview(IMAGE)],
    ],
)
def test_any_form_of_an_input_gives_numpys_answer(inputs):
    digit, scores = yuree.load(DIGITS).run(inputs)
    assert (digit, digit.shape, digit.dtype) == (3, (), np.int32)
    np.testing.assert_allclose(scores, SCORES, atol=1e-5)


def test_a_model_loads_from_bytes_and_runs_on_threads():
    for model in [yuree.load(DIGITS.read_bytes()), yuree.load(str(DIGITS), threads=2)]:
        np.testing.assert_allclose(model.run([IMAGE])[1], SCORES, atol=1e-5)


def test_a_program_runs_within_its_arena_and_its_fuel():
    program = DIGITS.with_suffix(".vmla")
    model = yuree.load(program, threads=2)
    assert (list(model.functions), model.inputs[0].shape) == (["predict"], (8, 8))
    with pytest.raises(yuree.InputError, match="must be 8x8xf32, but is 64xf32"):
        model.run([IMAGE.ravel()])
    for each in [model, model.clone(), yuree.load(program, arena=model.peak_arena_bytes)]:
        np.testing.assert_allclose(each.run([IMAGE])[1], SCORES, atol=1e-5)

    with pytest.raises(yuree.OutOfMemoryError):
        yuree.load(program, arena=model.peak_arena_bytes - 1)
    hurried = yuree.load(program, fuel=3)
    for _ in range(2):
        with pytest.raises(yuree.OutOfFuelError):
            hurried.run([IMAGE])
    with pytest.raises(yuree.ModelError, match="checksum"):
        yuree.load(program.read_bytes()[:-64] + bytes([255] * 64))


def test_signatures_and_names():
    mask = fixture("named").functions["mask"]
    ids, gain, other = mask.inputs
    assert (ids.name, ids.shape, ids.dtype) == ("ids", ("batch", "sequence length"), np.uint8)
    assert (ids.scale, ids.zero_point) == (np.float32(0.1), -128)
    assert (gain.shape, gain.dtype, other.shape[0], other.scale) == ((), np.float32, None, None)

    results = mask.run({other.name: [[3, 255]], "gain": 2, "ids": np.uint8([[6, 200]])})
    assert results["kept"].tolist() == [[2, 200]] and results[1] == 2.0
    with pytest.raises(KeyError, match="kept"):
        results["lost"]


def test_plain_numbers_pass_both_ways():
    results = fixture("signatures").functions["scalars"].run([-4, 2**40, 1.5, np.float32(0.25)])
    assert results == [0.5, 3, 2**41, -8]


def test_an_input_is_not_copied_or_changed_and_results_last():
    model, large = fixture("dynamic"), np.arange(1 << 20, dtype=np.float32)
    large.flags.writeable = False
    tracemalloc.start()
    (doubled,) = model.functions["add"].run([large, large])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert max(peak, model.peak_arena_bytes) < 1.1 * doubled.nbytes
    assert model.functions["add"].run([[], []])[0].shape == (0,)
    np.testing.assert_array_equal(doubled, 2 * large)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([[[1]], 1], "takes 3 inputs .*but got 2"),
        ({"ids": [[1]], "gain": 1, "mask": [[1]]}, r"attention mask.*but got \['ids'"),
        ([[1, 2], 1, [[1]]], r"ids must be \?x\?xui8, but is 2xui8"),
        ([[[1, 2]], 1, [[1]]], "`sequence length` is 2"),
        ([np.int8([[1]]), 1, [[1]]], "`ids` must hold uint8, but holds int8.*quantise"),
        ([[[1.5]], 1, [[1]]], "`ids` must hold uint8, but holds float64"),
        ([[[256]], 1, [[1]]], "`ids`: its values do not all fit in uint8"),
        ([[[1], [1, 2]], 1, [[1]]], "`ids`: .*inhomogeneous"),
        ([[[1]], "loud", [[1]]], "`gain` must hold float32"),
        ([[[1]], [1, 2], [[1]]], "`gain` must be one number"),
        ([None, 1, [[1]]], "`ids` must hold uint8, but holds object"),
    ],
)
def test_a_mistake_is_named_and_the_model_stays_usable(inputs, message):
    mask = fixture("named").functions["mask"]
    with pytest.raises(yuree.InputError, match=message):
        mask.run(inputs)
    assert mask.run([[[6]], 1, [[3]]])[0] == 2


def test_what_cannot_be_loaded_or_chosen(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        yuree.load(tmp_path / "absent.vmfb")
    for damaged in [b"", b"text", DIGITS.read_bytes()[:2000]]:
        with pytest.raises(yuree.ModelError):
            yuree.load(damaged)
    with pytest.raises(ValueError, match="vmla, cpu"):
        yuree.load(DIGITS, device="local-task")
    with pytest.raises(yuree.InputError, match="mask.*swap"):
        fixture("named").run([])


@pytest.mark.parametrize("device", ["vmla", "vmla://0"])
def test_machine_code_runs_only_on_its_own_device(device):
    square = ROOT / "drivers/cpu/tests/fixtures/square.vmfb"
    with pytest.raises(yuree.UnsupportedError, match='device="cpu"'):
        yuree.load(square, device=device)
    if os.uname().machine == "x86_64":
        assert yuree.load(square, device="cpu").run([[1, 2, 3]])[0].tolist() == [1, 4, 9]


def test_weights_come_from_a_file_of_their_own():
    module = ROOT / "platform/std/tests/fixtures/load.vmfb"
    model = yuree.load(module, parameters={"model": module.with_name("weights.safetensors")})
    np.testing.assert_array_equal(model.run([[8] * 64])[0], 2 * np.arange(64) + 1.5)
    with pytest.raises(yuree.UnsupportedError, match="scope `model`"):
        yuree.load(module)


def test_state_lasts_until_a_reset_and_a_clone_has_its_own():
    model = fixture("state")
    add = model.functions["add_to_total"]
    add.run([ADDEND])
    assert add.run([ADDEND])[0].tolist() == [12, 24, 36, 48]
    assert model.clone().functions["add_to_total"].run([ADDEND])[0].tolist() == [11, 22, 33, 44]
    model.reset()
    assert add.run([ADDEND])[0].tolist() == [11, 22, 33, 44]


def test_threads_take_turns_on_one_model():
    count = fixture("state").functions["count"]
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda _: count.run()[0], range(2000))
    assert sorted(counts) == list(range(1, 2001))


def test_the_peak_is_the_least_arena():
    model = yuree.load(DIGITS)
    model.run([IMAGE])
    assert yuree.load(DIGITS, arena=model.peak_arena_bytes).run([IMAGE])[0] == 3
    with pytest.raises(yuree.OutOfMemoryError):
        yuree.load(DIGITS, arena=model.peak_arena_bytes - 64).run([IMAGE])


@pytest.mark.parametrize("fuel", [10_000, 5_000_000])
def test_fuel_stops_an_endless_call(fuel):
    accumulate = fixture("control_flow", fuel=fuel).functions["accumulate"]
    with pytest.raises(yuree.OutOfFuelError):
        accumulate.run([ADDEND, 0])
    assert accumulate.run([ADDEND, 1])[0].tolist() == [4, 8, 12, 16]


def test_another_thread_runs_during_a_call_and_can_interrupt_it():
    accumulate = fixture("control_flow").functions["accumulate_in_kernel"]
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        accumulate.run([ADDEND, [0] * 4])
    signal.signal(signal.SIGINT, earlier)
    assert accumulate.run([ADDEND, [1] * 4])[0].tolist() == [4, 8, 12, 16]


def test_a_signal_handler_that_uses_the_running_model_does_not_hang():
    model = fixture("control_flow")
    earlier = signal.signal(signal.SIGALRM, lambda *_: model.reset())
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(yuree.RunError, match="signal handler"):
        model.functions["accumulate_in_kernel"].run([ADDEND, [0] * 4])
    signal.signal(signal.SIGALRM, earlier)


def test_halves_are_quantised_away_from_zero_and_extremes_saturate():
    spec = yuree.Spec("x", (7,), np.dtype(np.int8), 0.25, 3, False, True)
    reals = [0.125, -0.125, 0.124, 0.625, np.nan, np.inf, -1e38]
    assert spec.quantise(reals).tolist() == [4, 2, 3, 6, 3, 127, -128]
    assert spec.dequantise(np.int8([-128, 4])).tolist() == [-32.75, 0.25]
