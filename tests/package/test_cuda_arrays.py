"""What only arrays on CUDA have: streams, graphs, devices and CuPy."""

import numpy as np
import pytest
import trilobe
from pictures import assert_same, encoded, noise, normalized, resized

STEPS = trilobe.Pipeline(layout="hwc").resize((64, 48))
PIXELS = noise(200, 300, 3)
EXPECTED = resized(PIXELS, (64, 48))
LONG_SLEEP = 1 << 30  # cycles: about half a second


def test_a_call_joins_torch_s_current_stream_and_does_not_wait(cuda_torch):
    torch = cuda_torch
    given = torch.tensor(PIXELS).cuda()
    late = torch.zeros_like(given)
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        torch.cuda.synchronize()
        STEPS(late)
        torch.cuda._sleep(LONG_SLEEP)
        late.copy_(given)
        result = STEPS(late)
        assert not stream.query()
        assert_same(result.cpu().numpy(), EXPECTED)


def test_files_wait_for_work_on_their_result_s_memory(cuda_torch):
    torch = cuda_torch
    out = STEPS(encoded(PIXELS), to="torch", device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(LONG_SLEEP // 4)
        out.zero_()
        STEPS(encoded(PIXELS), out=out)
        assert_same(out.cpu().numpy(), EXPECTED)


@pytest.mark.parametrize("count", [1, 5])
def test_a_warm_call_is_captured_in_a_graph(cuda_torch, count):
    torch = cuda_torch
    sources = [noise(100 + 9 * index, 150, 3) for index in range(count)]
    images = [torch.zeros(each.shape, dtype=torch.uint8, device="cuda") for each in sources]
    STEPS(images)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        batch = STEPS(images)
    for image, source in zip(images, sources, strict=True):
        image.copy_(torch.tensor(source))
    graph.replay()
    assert_same(batch.cpu().numpy(), np.stack([resized(each, (64, 48)) for each in sources]))


def test_devices_that_disagree(cuda_torch):
    tensor = cuda_torch.tensor(PIXELS)
    with pytest.raises(ValueError, match="is on cuda:0"):
        STEPS(tensor.cuda(), device="cpu")
    mixed = STEPS([tensor.cuda(), tensor])
    assert mixed.is_cuda
    assert_same(mixed.cpu().numpy(), np.stack([EXPECTED] * 2))
    assert STEPS(tensor.cuda(), device=cuda_torch.device("cuda:0")).is_cuda
    assert_same(STEPS(tensor.pin_memory(), device="cuda").numpy(), EXPECTED)


def test_device_memory_does_not_grow(cuda_torch):
    images = [cuda_torch.tensor(noise(40 + index, 50, 3)).cuda() for index in range(4)]

    def held_after(calls):
        for _ in range(calls):
            STEPS(images[0]), STEPS(images)
        cuda_torch.cuda.synchronize()
        return cuda_torch.cuda.memory_allocated()

    assert held_after(10) == held_after(3000)


def test_cupy_arrays(cupy):
    array = cupy.asarray(PIXELS)
    for view in np.s_[...], np.s_[::-1], np.s_[5:, ::-2, ::-1], np.s_[..., 1]:
        result = trilobe.resize(array[view], (64, 48))
        assert isinstance(result, cupy.ndarray)
        assert_same(result.get(), resized(PIXELS[view], (64, 48)))
    batch = STEPS.normalize(mean=0.5, std=0.5)([array, array[:90]])
    expected = [normalized(resized(each, (64, 48))) for each in (PIXELS, PIXELS[:90])]
    assert_same(batch.get(), np.stack(expected))
    assert_same(STEPS(PIXELS, to="cupy").get(), EXPECTED)
    assert_same(STEPS(encoded(PIXELS), to="cupy").get(), EXPECTED)


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_cupy_arrays_of_wide_samples_backwards(cupy, dtype):
    pixels = noise(20, 30, 3, dtype=dtype)
    assert_same(trilobe.flip(cupy.asarray(pixels)[::-1], "horizontal").get(), pixels[::-1, ::-1])


def test_cupy_arrays_that_are_no_images(cupy):
    with pytest.raises(TypeError, match="complex"):
        STEPS(cupy.zeros((4, 4, 3), "c8"))
    with pytest.raises(ValueError, match="empty"):
        STEPS(cupy.zeros((0, 4, 3), "u1"))


def test_a_call_joins_cupy_s_current_stream(cupy):
    source = "long long start = clock64(); while (clock64() - start < cycles); out = given"
    copy_late = cupy.ElementwiseKernel("uint8 given, int64 cycles", "uint8 out", source)
    given, late = cupy.asarray(PIXELS), cupy.zeros(PIXELS.shape, "u1")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        cupy.cuda.Device().synchronize()
        STEPS(late)
        copy_late(given, LONG_SLEEP, late)
        result = STEPS(late)
        assert not stream.done
        assert_same(result.get(), EXPECTED)


def test_from_one_framework_to_the_other(cupy, cuda_torch):
    torch = cuda_torch
    given = torch.tensor(PIXELS).cuda()
    late = torch.zeros_like(given)
    STEPS(late, to="cupy")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        torch.cuda._sleep(LONG_SLEEP // 4)
        late.copy_(given)
        assert_same(STEPS(late, to="cupy").get(), EXPECTED)
    assert_same(STEPS(cupy.asarray(PIXELS), to="torch").cpu().numpy(), EXPECTED)


def test_another_framework_s_input_lasts_until_the_kernel_has_run(cupy, cuda_torch):
    torch, given = cuda_torch, cupy.asarray(PIXELS)
    STEPS(given, to="torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(LONG_SLEEP // 4)
        result = STEPS(given.copy(), to="torch")
        cupy.zeros_like(given)  # which would get the copy's memory
        assert_same(result.cpu().numpy(), EXPECTED)


def test_cupy_labels(cupy):
    for labels in PIXELS[..., 0].astype("i8"), PIXELS[..., 0] > 99:
        assert_same(STEPS(cupy.asarray(labels)).get(), STEPS(labels, device="cpu"))
