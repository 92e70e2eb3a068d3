"""Reads a video into a model's batches. PyAV decodes, and Trilobe takes its frames as they are.

python examples/video_batches.py VIDEO [DEVICE]
"""

import itertools
import sys
from collections.abc import Iterator
from typing import Any

import av
import trilobe

BATCH_SIZE = 32


def batches(path: str, device: str) -> Iterator[Any]:
    # On CUDA the planes go up as they are, and the batch stays there.
    steps = trilobe.Pipeline(device=device, to="torch" if "cuda" in device else "numpy")
    steps = steps.resize((224, 224), fit="cover", filter="bilinear").normalize("imagenet")
    with av.open(path) as video:
        video.streams.video[0].thread_type = "AUTO"
        frames = video.decode(video=0)
        while some := list(itertools.islice(frames, BATCH_SIZE)):
            yield steps(some)


if __name__ == "__main__":
    for batch in batches(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "cpu"):
        print(tuple(batch.shape), batch.dtype)
