"""nvJPEG's decoders against each other. It needs CuPy."""

import io
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import python_support as support
import trilobe
from PIL import Image

TRIALS = [
    "CALLS=2",
    "CALLS=0",
    "CALLS=1",
    "CALLS=0 PIXELS=99999999",
    "CALLS=0 PIXELS=0",
    "FLAGS=0 THREADS=16",
    "THREADS=64 FILES=28",
    "THREADS=16 ROOM=0",
    "THREADS=4 CALLS=0",
]


def main() -> None:
    steps = trilobe.Pipeline.parse(support.IMAGENET, decode="gpu", to="cupy")
    arrays = support.mixed_sizes(64)
    with ThreadPoolExecutor(16) as threads:
        large = list(threads.map(support.jpeg_of, arrays)) * 4
    small = [support.jpeg_of(array[:375, :500]) for array in arrays] * 4
    exact = np.asarray(Image.open(io.BytesIO(large[0]))).astype(int)
    for trial in TRIALS:
        knobs = {f"TRILOBE_X_{pair.split('=')[0]}": pair.split("=")[1] for pair in trial.split()}
        os.environ.update(knobs)
        if "THREADS" in trial:
            trilobe.set_threads(int(knobs["TRILOBE_X_THREADS"]))
        for files in large, small, large[:1]:
            times = []
            for _ in range(4):
                start = time.perf_counter()
                steps(files)
                times.append(round(1e3 * (time.perf_counter() - start), 1))
            print(f"{trial}: {len(files)} of {len(files[0])} B: {times} ms")
        error = np.abs(trilobe.read(large[0], decode="gpu") - exact)
        print("   error", error.max(), error.mean(), flush=True)
        knobs["TRILOBE_X_TRACE"] = os.environ["TRILOBE_X_TRACE"] = "1"
        steps(large[:80])
        print()
        for name in knobs:
            del os.environ[name]


if __name__ == "__main__":
    main()
