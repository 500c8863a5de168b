import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import yuree

FEATURES = np.arange(16, dtype=np.float32).reshape(1, 16) / 16


@pytest.mark.parametrize("program", [False, True])
def test_a_tflite_file_gives_literts_scores(models, tmp_path, program):
    source = models / "model.tflite"
    model = yuree.load(yuree.compile(source, tmp_path / "model.vmla") if program else source)
    (features,), (scores,) = model.inputs, model.outputs
    assert (features.name, features.shape, features.dtype) == ("features", (1, 16), np.int8)
    results = model.run({"features": features.quantise(FEATURES)})
    expected = np.loadtxt(models / "tflite.txt")
    np.testing.assert_allclose(scores.dequantise(results["scores"])[0], expected, atol=1e-6)


def test_an_onnx_file_gives_onnxruntimes_scores_for_its_shapes(models):
    model = yuree.load(models / "model.onnx", shapes={"batch": 2})
    (scores,) = model.run([np.repeat(FEATURES, 2, axis=0)])
    np.testing.assert_allclose(scores, [np.loadtxt(models / "onnx.txt")] * 2, atol=1e-6)
    with pytest.raises(yuree.InputError, match="(?s)features must be 2x16xf32.*`shapes`"):
        model.run([FEATURES])


def test_a_compiled_file_is_verified_against_its_model(models, tmp_path):
    source = models / "model.onnx"
    module = yuree.compile(source, tmp_path / "model.vmfb", shapes=[(None, 16)])
    assert yuree.load(module).inputs[0].shape == ("batch", 16)
    yuree.verify(source, module, inputs={"features": FEATURES})

    weight = np.random.default_rng(0).integers(-127, 128, 1, np.int8) / np.float32(100)
    changed = tmp_path / "changed.onnx"
    changed.write_bytes(source.read_bytes().replace(weight.tobytes(), (weight + 1).tobytes()))
    with pytest.raises(yuree.VerifyError, match="does not match onnxruntime"):
        yuree.verify(changed, module)


def test_a_damaged_model_writes_nothing(models, tmp_path):
    damaged = tmp_path / "-damaged.tflite"
    damaged.write_bytes((models / "model.tflite").read_bytes()[:100])
    with pytest.raises(yuree.CompileError, match="damaged"):
        yuree.compile(damaged, tmp_path / "model.vmfb")
    assert not (tmp_path / "model.vmfb").exists()


def test_the_command_is_installed(models):
    command = Path(sysconfig.get_path("scripts"), "yuree")
    version = subprocess.run([command, "--version"], capture_output=True, text=True, check=True)
    assert version.stdout.split() == ["yuree", yuree.__version__]
    assert subprocess.run([command, "run", models / "absent.vmfb"], check=False).returncode == 1
