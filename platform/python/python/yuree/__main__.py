"""The `yuree` command."""

import os
import signal
import sys
import sysconfig

from yuree import _native


def main() -> int:
    # Python's own handler would wait for the command to end.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The extras' tools come first, whether or not this environment has been activated.
    folders = [sysconfig.get_path("scripts")]
    if sys.prefix == sys.base_prefix:
        folders.insert(0, sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")))
    os.environ["PATH"] = os.pathsep.join([*folders, *os.get_exec_path()])
    return _native.command(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
