"""Threads, signals, forks and memory. Most run in a Python of their own."""

import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trilobe
from pictures import assert_same, noise, resized


def test_threads_share_a_pipeline(device):
    steps = trilobe.Pipeline(device=device).resize((31, 17))
    images = [noise(60 + index, 70, 3) for index in range(16)] * 8
    with ThreadPoolExecutor(8) as pool:
        for result, image in zip(pool.map(steps, images), images, strict=True):
            assert_same(result, resized(image, (31, 17)))


def test_a_first_long_row_may_overtake_other_threads(run_script, opencl):
    """PoCL may abort if they are on queues of their own."""
    printed = run_script(
        """
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np, trilobe

        steps = trilobe.Pipeline(device="opencl").flip("horizontal")
        square, row = np.zeros((2000, 2000, 3), "u1"), np.arange(400_000).astype("u1")
        row = np.stack([row] * 3, -1)[None]
        steps(square)
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(steps, [square] * 6 + [row] + [square] * 12))
        print(np.array_equal(results[6], row[:, ::-1]))
        """,
        POCL_MAX_PTHREAD_COUNT="16",
    )
    assert printed == "True"


def test_settings_may_change_during_calls():
    image, expected = noise(300, 400, 3), resized(noise(300, 400, 3), (200, 150))

    def call(index):
        trilobe.set_threads(index % 3 or None)
        return trilobe.resize(image, (200, 150), device="cpu")

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(call, range(60)))
    trilobe.set_threads(None)
    assert_same(np.stack(results), np.stack([expected] * 60))


def test_the_gil_is_released():
    """Only then can another thread see the result half written. It may miss a few calls."""
    image = np.broadcast_to(np.uint8(200), (6000, 6000))

    def is_seen_half_written():
        out, seen = np.zeros(image.shape, "u1"), set()
        worker = threading.Thread(target=lambda: trilobe.blur(image, 5, out=out, device="cpu"))
        worker.start()
        while worker.is_alive():
            seen.add(frozenset(out[::50, 0].tolist()))
        return {0, 200} in seen

    assert any(is_seen_half_written() for _ in range(100))


@pytest.mark.parametrize("threads", ["1", "2"])
@pytest.mark.parametrize("work", ["one image", "a list", "files"])
def test_ctrl_c_stops_a_long_call(run_script, work, threads):
    """Each would take minutes, and the timeout is long, so this is no test of speed."""
    printed = run_script(
        """
        import os, signal, sys, threading
        import numpy as np, trilobe

        signal.signal(signal.SIGINT, signal.default_int_handler)
        trilobe.set_threads(int(sys.argv[2]))
        mask = np.random.default_rng(0).random((127, 127))
        steps = trilobe.Pipeline(device="cpu").convolve(mask).resize((8, 8))
        tile = np.zeros((1000, 1000, 3), "u1")
        given = {
            "one image": np.broadcast_to(np.uint8(0), (16000, 16000, 3)),
            "a list": [tile] * 500,
            "files": [trilobe.encode(tile, "png")] * 500,
        }[sys.argv[1]]
        signal.alarm(30)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            steps(given)
        except KeyboardInterrupt:
            print("stopped", trilobe.resize(tile, (2, 1), device="cpu").shape)
        """,
        work,
        threads,
    )
    assert printed == "stopped (1, 2, 3)"


FORKING = """
    import multiprocessing, sys
    import numpy as np, trilobe

    IMAGE = np.random.default_rng(0).integers(0, 256, (900, 1200, 3), "u1")

    def call(device):
        try:
            return trilobe.resize(IMAGE, (600, 450), device=device)
        except OSError as error:
            return str(error)

    if __name__ == "__main__":
        start, in_parent, in_child = sys.argv[1:]
        expected = call(in_parent)
        with multiprocessing.get_context(start).Pool(1) as pool:
            result = pool.apply(call, (in_child,))
        assert np.array_equal(call(in_parent), expected)
        print(result if isinstance(result, str) else np.array_equal(result, expected))
"""


def test_a_forked_child_works_on_the_cpu(run_script, device):
    assert run_script(FORKING, "fork", device, "cpu") == "True"


def test_a_spawned_child_works_on_any_device(run_script, device):
    assert run_script(FORKING, "spawn", device, device) == "True"


@pytest.mark.parametrize("gpu", ["cuda", "opencl"])
def test_a_forked_child_is_told_to_use_spawn(run_script, request, gpu):
    assert "spawn" in run_script(FORKING, "fork", request.getfixturevalue(gpu), gpu)


def test_importing_loads_no_framework_and_a_small_call_no_driver(run_script):
    printed = run_script(
        """
        import sys
        import numpy as np, trilobe

        trilobe.resize(np.zeros((64, 64, 3), "u1"), (8, 8))
        libraries = open("/proc/self/maps").read()
        print([name for name in ("torch", "cupy", "PIL", "ray") if name in sys.modules],
              [name for name in ("libcuda", "libOpenCL") if name in libraries])
        """,
        TRILOBE_DEVICE="",
    )
    assert printed == "[] []"


def test_100_000_calls_do_not_grow_memory(run_script):
    printed = run_script(
        """
        import contextlib, gc, pickle, sys
        import numpy as np, trilobe
        from PIL import Image

        array = np.zeros((8, 8, 3), "u1")
        image, file = Image.fromarray(array), trilobe.encode(array, "png")
        steps = trilobe.Pipeline(device="cpu").resize((4, 4))
        rare = [
            lambda: steps([array] * 5), lambda: steps(image), lambda: steps([file, file]),
            lambda: steps.encode(array, "bmp"), lambda: pickle.loads(pickle.dumps(steps))(array),
            lambda: steps.explain(array), lambda: steps(array.astype(float)),
            lambda: steps(file[:40]), lambda: steps(array, out=array), lambda: steps.blur(-1),
        ]

        def memory_after(calls):
            for index in range(calls):
                steps(array)
                with contextlib.suppress(TypeError, ValueError, OSError):
                    rare[index % len(rare)]()
            gc.collect()
            sys._clear_type_cache()  # it holds up to 4,096 names, chosen by their addresses
            pages = int(open("/proc/self/statm").read().split()[1])
            return pages * 4096, sys.getallocatedblocks(), sum(map(sys.getrefcount, (array, file)))

        before, after = memory_after(20_000), memory_after(100_000)
        print(*(late - early for early, late in zip(before, after)))
        """
    )
    resident, blocks, references = map(int, printed.split())
    assert resident < 300_000  # under 32 bytes for each of the rarest calls
    assert blocks < 2000
    assert references == 0


def test_another_libjpeg_in_the_process_is_not_used(run_script, tmp_path):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    source = "void jpeg_std_error(void) { __builtin_trap(); }"
    for soname in "libjpeg.so.8", "libjpeg.so.62":
        command = ["cc", "-shared", "-xc", "-", f"-Wl,-soname,{soname}", "-o", tmp_path / soname]
        subprocess.run(command, input=source, text=True, check=True)
    printed = run_script(
        """
        import ctypes, sys
        for path in sys.argv[1:]:
            ctypes.CDLL(path)
        import numpy as np, trilobe

        print(trilobe.read(trilobe.encode(np.full((8, 8), 128, "u1"), "jpeg")).mean())
        """,
        *tmp_path.glob("libjpeg.*"),
    )
    assert printed == "128.0"
