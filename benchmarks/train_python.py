"""Asks an instance for one training set after another, for up to ten minutes. Argument: its address."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "python/src"))
import freshet

client = freshet.connect(sys.argv[1], frames="arrow")
end = time.monotonic() + 600
while (start := time.monotonic()) < end:
    rows = sum(len(batch) for batch in client.training_batches("scored", progress=False))
    print(f"{rows} rows in {time.monotonic() - start:.1f} s", flush=True)
