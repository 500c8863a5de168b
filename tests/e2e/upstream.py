"""Runs cases on upstream IREE's runtime, speaking the protocol of `src/protocol.rs`."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import ml_dtypes  # type: ignore[import-not-found]
import numpy as np
from iree import runtime as rt
from numpy.typing import NDArray

DRIVERS = {"vmvx": "local-sync", "cpu": "local-sync", "vulkan": "vulkan", "cuda": "cuda"}
FLOATS = {
    "FLOAT_16": np.float16,
    "FLOAT_32": np.float32,
    "FLOAT_64": np.float64,
    "BFLOAT_16": ml_dtypes.bfloat16,
    "FLOAT_8_E4M3_FN": ml_dtypes.float8_e4m3fn,
    "FLOAT_8_E4M3_FNUZ": ml_dtypes.float8_e4m3fnuz,
    "FLOAT_8_E5M2": ml_dtypes.float8_e5m2,
    "FLOAT_8_E5M2_FNUZ": ml_dtypes.float8_e5m2fnuz,
    "FLOAT_8_E8M0_FNU": ml_dtypes.float8_e8m0fnu,
}
Json = dict[str, Any]


class Upstream:
    def __init__(self, driver: str) -> None:
        self.instance = rt.VmInstance()
        self.device = rt.get_driver(driver).create_default_device()
        self.hal = rt.create_hal_module(self.instance, self.device)
        self.check = self.make_check_module()

    def load(self, path: str) -> None:
        self.module = rt.VmModule.copy_buffer(self.instance, Path(path).read_bytes())
        self.context = rt.VmContext(self.instance, [self.hal, self.check, self.module])

    def call(self, call: Json) -> Json:
        inputs, results = rt.VmVariantList(0), rt.VmVariantList(0)
        try:
            for value in call["inputs"]:
                self.push(inputs, value)
            self.context.invoke(self.module.lookup_function(call["function"]), inputs, results)
            return {"Ok": [self.encode(results.get_variant(i)) for i in range(len(results))]}
        except Exception as error:  # noqa: BLE001 (each status code is another exception)
            return {"Err": summarise(error)}

    def push(self, inputs: rt.VmVariantList, value: Json) -> None:
        match value:
            case {"integer": number}:
                inputs.push_int(number)
            case {"float": number}:
                inputs.push_float(number)
            case {"bytes": data}:
                buffer = rt.VmBuffer(len(data) // 2)
                memoryview(buffer)[:] = bytes.fromhex(data)
                inputs.push_ref(buffer)
            case {"tensor": {"element": element, "shape": shape, "data": data}}:
                buffer = self.device.allocator.allocate_buffer_copy(
                    rt.MemoryType.DEVICE_LOCAL,
                    rt.BufferUsage.DEFAULT,
                    self.device,
                    np.frombuffer(bytes.fromhex(data), np.uint8),
                )
                inputs.push_ref(rt.HalBufferView(buffer, shape, element))

    def encode(self, value: float | rt.VmRef) -> Json:
        if isinstance(value, int | float):
            return {"integer" if isinstance(value, int) else "float": value}
        if value.isinstance(rt.VmBuffer):
            return {"bytes": bytes(memoryview(value.deref(rt.VmBuffer))).hex()}
        view = value.deref(rt.HalBufferView)
        data = self.read(view).tobytes().hex()
        return {"tensor": {"element": int(view.element_type), "shape": view.shape, "data": data}}

    def read(self, view: rt.HalBufferView) -> NDArray[np.uint8]:
        if view.byte_length == 0:
            return np.zeros(0, np.uint8)
        # Not through `DeviceArray`, whose staging memory Vulkan devices refuse.
        memory = rt.MemoryType.HOST_LOCAL | rt.MemoryType.DEVICE_VISIBLE
        usage = rt.BufferUsage.TRANSFER | rt.BufferUsage.MAPPING
        copy = self.device.allocator.allocate_buffer(memory, usage, view.byte_length)
        done = rt.HalFence.create_at(self.device.create_semaphore(0), 1)
        self.device.queue_copy(view.get_buffer(), copy, [], done)
        done.wait()
        return np.array(copy.map().asarray([view.byte_length], np.dtype(np.uint8)))

    def make_check_module(self) -> rt.VmModule:
        """The wheel leaves upstream's `check` module out, so NumPy stands in for it."""

        def pair(*refs: rt.VmRef) -> list[NDArray[Any]]:
            one, other = views = [ref.deref(rt.HalBufferView) for ref in refs]
            expect((one.shape, one.element_type) == (other.shape, other.element_type))
            return [self.read(view) for view in views]

        def all_true(_: object, device: rt.VmRef, ref: rt.VmRef) -> None:
            view = ref.deref(rt.HalBufferView)
            expect(self.read(view).view(f"u{(int(view.element_type) & 0xFF) // 8}").all())

        def equal(_: object, device: rt.VmRef, one: rt.VmRef, other: rt.VmRef) -> None:
            actual, expected = pair(one, other)
            expect(np.array_equal(actual, expected))

        def close(
            _: object, device: rt.VmRef, one: rt.VmRef, other: rt.VmRef, atol: float, rtol: float
        ) -> None:
            dtype = FLOATS[rt.HalElementType(one.deref(rt.HalBufferView).element_type).name]
            actual, expected = (it.view(dtype).astype(np.float64) for it in pair(one, other))
            expect(np.allclose(actual, expected, rtol, atol, equal_nan=True))

        module = rt.PyModuleInterface("check", lambda _: None)
        module.export("expect_true", "0i_v", lambda _, value: expect(value))
        module.export("expect_false", "0i_v", lambda _, value: expect(not value))
        module.export("expect_all_true", "0rr_v", all_true)
        module.export("expect_eq", "0rrr_v", equal)
        module.export("expect_almost_eq", "0rrrff_v", close)
        return module.create()


def expect(condition: object) -> None:
    if not condition:
        raise AssertionError("a check failed")


def summarise(error: Exception) -> str:
    return str(error).partition("\n")[0][:400]


def main() -> None:
    # The runtime prints traces to standard output.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def send(reply: Json) -> None:
        print(json.dumps(reply), file=replies, flush=True)

    try:
        upstream = Upstream(DRIVERS[sys.argv[1]])
    except Exception as error:  # noqa: BLE001
        send({"Err": summarise(error)})
        return
    send({"Ok": None})
    for request in map(json.loads, sys.stdin):
        try:
            if request["load"]:
                upstream.load(request["load"])
        except Exception as error:  # noqa: BLE001
            send({"Err": summarise(error)})
        else:
            send({"Ok": [upstream.call(call) for call in request["calls"]]})


if __name__ == "__main__":
    main()
