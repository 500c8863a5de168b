"""Saves arrays with NumPy (`save`), and checks the copies that Yuree made of them (`check`)."""

import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TYPES = ["?", "i1", "u1", "<i2", ">u2", ">i4", "<u4", "<i8", ">u8"]
TYPES += ["<f2", ">f2", "<f4", ">f4", ">f8", ">c8", "<c16"]


def arrays() -> list[NDArray[Any]]:
    block = np.arange(24).reshape(2, 3, 4)
    return [block.astype(kind) for kind in TYPES] + [
        np.asfortranarray(block.astype(">f4")),
        np.array(2.5, np.float32),
        np.zeros((0, 3), np.int8),
    ]


def save() -> None:
    for index, array in enumerate(arrays()):
        with Path(f"{index}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version=(1 + index % 3, 0))
        print(f"{index}.npy")


def check() -> None:
    with Path("copies.npy").open("rb") as file:
        for array in arrays():
            little_endian = array.astype(array.dtype.newbyteorder("<"))
            np.testing.assert_array_equal(np.load(file), little_endian, strict=True)
    print("equal")


def save_archives() -> None:
    ids, mask = np.array([5, 6], ">i8"), np.array([True, False])
    np.savez("stored.npz", ids=ids, mask=mask)
    np.savez_compressed("compressed.npz", ids=ids, mask=mask)
    with zipfile.ZipFile("model.pt", "w") as archive:
        archive.writestr("model/data.pkl", "")


def check_archive() -> None:
    copy = np.load("copy.npz")
    assert {name: copy[name].tolist() for name in copy} == {"arr_0": [5, 6], "arr_1": [True, False]}
    print("equal")


if __name__ == "__main__":
    {job.__name__: job for job in (save, check, save_archives, check_archive)}[sys.argv[1]]()
