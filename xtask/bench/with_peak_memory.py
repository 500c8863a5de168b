"""Runs a command that prints a JSON object, and adds its peak resident memory to that."""

import json
import resource
import subprocess
import sys

if __name__ == "__main__":
    report = json.loads(subprocess.check_output(sys.argv[1:]))
    peak_bytes = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(json.dumps(report | {"peak_bytes": peak_bytes}))
