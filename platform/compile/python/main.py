"""Serves the Rust library: a request on each line of standard input, and a reply to each.

When standard input closes, the library is done or dead, and all work stops at once.
"""

import json
import os
import queue
import shutil
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, NoReturn

from yuree_compile import tools
from yuree_compile.model import Refusal

# The folders that must not outlive this process.
scratch = {"package": Path(__file__).parent}


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    # Tools print where they like.
    os.dup2(2, 1)
    # A terminal signals the whole group. The library's death is what ends this process.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: None)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=read, args=[requests], daemon=True).start()
    while True:
        reply = serve(json.loads(requests.get()))
        sys.stdout.flush()
        sys.stderr.flush()
        try:
            print(json.dumps(reply), file=replies, flush=True)
        except BrokenPipeError:
            stop()


def read(requests: "queue.SimpleQueue[bytes]") -> None:
    for line in sys.stdin.buffer:
        requests.put(line)
    stop()


def serve(request: dict[str, Any]) -> dict[str, Any]:
    if request.get("scratch"):
        scratch["job"] = Path(request["scratch"])
    try:
        return {"done": tools.REQUESTS[request["name"]](**request.get("arguments", {}))}
    except ModuleNotFoundError as error:
        return {"missing": error.name or str(error)}
    except Refusal as refusal:
        return {"refused": str(refusal)}
    except tools.ToolError as error:
        return {"failed": str(error)}
    except (Exception, SystemExit):  # noqa: BLE001 The library picks the cause from the trace.
        traceback.print_exc()
        return {"failed": "an exception"}


def stop() -> NoReturn:
    tools.stop_compiler()
    for folder in scratch.values():
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


main()
