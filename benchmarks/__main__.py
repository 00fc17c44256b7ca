"""python -m benchmarks [PART ...]. Each part has a process to itself, so that its memory is measured alone."""

import subprocess
import sys

from promptlab.host.machine import processor_name, usable_cores

PARTS = (
    "speed",
    "peer",
    "encoder",
    "decoder",
    "scale",
    "estimate",
    "search",
    "builder",
    "training",
    "soft",
    "page",
    "workbench",
    "reading",
    "labelling",
    "shares",
    "classroom",
)

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"Unknown: {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
print(f"{processor_name()}, {usable_cores()} cores", flush=True)
for part in sys.argv[1:] or PARTS:
    print(f"\n== {part}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=True)
