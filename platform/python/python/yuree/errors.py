"""The exceptions. A model stays usable after any of them."""


class Error(Exception):
    """The base of all Yuree's exceptions."""


class InputError(Error, ValueError):
    """A function's name, or an input's name, shape or type, is wrong."""


class ModelError(Error):
    """The file is no compiled model or no file of weights, or is damaged."""


class UnsupportedError(Error):
    """The model needs a device, a version, an import or weights that are not there."""


class OutOfMemoryError(Error, MemoryError):
    """The arena is too small."""


class OutOfFuelError(Error):
    """The call did not finish within its fuel."""


class RunError(Error):
    """The model failed while it ran, as on an index that is out of bounds."""


class CompileError(Error):
    """The model cannot be compiled to give its own answers, or the tools are missing."""


class VerifyError(Error):
    """The results differ from those of the model's own runtime, or that has none to give."""
