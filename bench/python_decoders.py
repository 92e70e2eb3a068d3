"""nvJPEG's decoders against each other, each in a process of its own. It needs CuPy."""

import io
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import python_support as support
import trilobe
from PIL import Image

TRIALS = {
    "engines": ["CALLS=2", "CALLS=1", "CALLS=3", "CALLS=16 FILES=1", "CALLS=2 THREADS=48"],
    "plain": ["FLAGS=0 CALLS=2", "FLAGS=0 CALLS=0"],
    "kernels": ["CALLS=0", "CALLS=0 PIXELS=99999999", "CALLS=0 PIXELS=0", "CALLS=0 THREADS=4"],
}


def main() -> None:
    steps = trilobe.Pipeline.parse(support.IMAGENET, decode="gpu", to="cupy")
    arrays = support.mixed_sizes(64)
    with ThreadPoolExecutor(16) as threads:
        large = list(threads.map(support.jpeg_of, arrays)) * 4
    small = [support.jpeg_of(array[:375, :500]) for array in arrays] * 4
    for trial in TRIALS[sys.argv[1]]:
        knobs = {f"TRILOBE_X_{pair.split('=')[0]}": pair.split("=")[1] for pair in trial.split()}
        os.environ.update(knobs)
        trilobe.set_threads(int(knobs.get("TRILOBE_X_THREADS", 0)) or None)
        for files in large, small, large[:1]:
            times = []
            for _ in range(4):
                start = time.perf_counter()
                steps(files)
                times.append(time.perf_counter() - start)
            rate = len(files) / min(times)
            print(f"{trial}: {len(files)} of {len(files[0])} B: {rate:.0f}/s, first {times[0]:.2f}")
        exact = np.asarray(Image.open(io.BytesIO(large[0]))).astype(int)
        error = np.abs(trilobe.read(large[0], decode="gpu") - exact)
        print("   error", error.max(), error.mean(), flush=True)
        try:
            trilobe.read(large[0][:100000] + b"\xff\xd9", decode="gpu")
            print("   damage unseen")
        except OSError as failure:
            print("  ", failure)
        for name in knobs:
            del os.environ[name]


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main()
    else:
        for group in TRIALS:
            print(group, subprocess.run([sys.executable, "-u", __file__, group]).returncode)
