"""Programs of several kernels, second pictures, and source as people paste it."""

import re
from pathlib import Path

import library
import numpy as np
import pytest
from cli_support import draw, noise, pixels_of
from PIL import ExifTags, Image, ImageOps

EXAMPLES = library.ROOT / "examples" / "kernels"
COUNT = (
    f"{EXAMPLES}/histogram.cl:count,pixels=$width*$height,counts=buffer:h:256,global=100,local=32"
)


@pytest.fixture
def opencl(device):
    if not device.startswith("opencl"):
        pytest.skip("these kernels are OpenCL's")
    return device


@pytest.fixture
def cuda(device):
    if not device.startswith("cuda"):
        pytest.skip("these kernels are CUDA's")
    return device


def kernels(device, *values):
    return ["--device", device, *(word for value in values for word in ("--kernel", value))]


def save(source, name="own.cl", encoding="utf-8"):
    Path(name).write_text(source, encoding)


@pytest.mark.parametrize("size", [(37, 29), (150, 90)])
def test_lanczos_in_three_kernels(cli, opencl, size):
    pixels = draw("in.png", 83, 51)
    steps = (
        f"{EXAMPLES}/lanczos.cl:weights,table=buffer:w:3072,global=3072",
        f"{EXAMPLES}/lanczos.cl:across,table=buffer:w,size={size[0]}x$height",
        f"{EXAMPLES}/lanczos.cl:down,table=buffer:w,size=$widthx{size[1]}",
    )
    timings = cli.ok("in.png", "-o", "out.png", *kernels(opencl, *steps), "--timings").stderr
    across = Image.fromarray(pixels).resize((size[0], 51), Image.LANCZOS)
    expected = np.asarray(across.resize(size, Image.LANCZOS), int)
    assert np.abs(pixels_of("out.png") - expected).max() <= 2
    assert re.findall(rb"kernel (\w+)", timings) == [b"weights", b"across", b"down"]


def test_each_image_and_slice_has_its_own_histogram(cli, opencl):
    save("__kernel void show(__global const uint *h, __global uint *out)"
         "{ out[get_global_id(0)] = h[get_global_id(0)]; }")  # fmt: skip
    Path("in").mkdir()
    volumes = [np.stack([noise(40 + i, 50, 1, i + j) for j in range(5)]) for i in range(6)]
    for index, volume in enumerate(volumes):
        np.save(f"in/{index}.npy", volume)
    steps = *kernels(opencl, COUNT), "--blur", "1", "--kernel"
    show = "own.cl:show,h=buffer:h,size=256x1,pixel=:uint32"
    cli.ok("in", "-o", "out/{name}.npy", "--layout", "nhw", *steps, show)
    for index, volume in enumerate(volumes):
        expected = [np.bincount(plane.ravel(), minlength=256) for plane in volume]
        assert np.array_equal(np.load(f"out/{index}.npy")[:, 0], expected)


def test_the_histogram_is_drawn(cli, opencl):
    counts = np.bincount(draw("in.png", 90, 70, 1).ravel(), minlength=256)
    bars = f"{EXAMPLES}/histogram.cl:draw,counts=buffer:h,size=256x100"
    cli.ok("in.png", "-o", "out.png", *kernels(opencl, COUNT, bars))
    assert np.array_equal(np.sum(pixels_of("out.png") == 0, 0), counts * 100 // counts.max())


def test_a_kernel_that_writes_no_picture_passes_it_on(cli, opencl):
    pixels = draw("in.png", channels=1)
    cli.ok("in.png", "-o", "out.png", *kernels(opencl, COUNT))
    assert np.array_equal(pixels_of("out.png"), pixels)


def test_a_lone_pointer_is_changed_in_place_by_whole_groups(cli, opencl):
    save("""__kernel void add(__global uchar *all, int width, int height) {
        if (get_global_id(0) < width && get_global_id(1) < height)
            all[get_global_id(1) * width + get_global_id(0)] +=
                get_global_size(0) + get_local_size(1);
    }""")
    pixels = draw("in.png", 21, 10, 1)
    step = "own.cl:add,width=$width,height=$height,local=8x3"
    cli.ok("in.png", "-o", "out.png", *kernels(opencl, step))
    assert np.array_equal(pixels_of("out.png"), pixels + np.uint8(24 + 3))


def test_a_second_picture(cli, opencl):
    save("""__kernel void lighter(read_only image2d_t other, read_only image2d_t in,
                                  write_only image2d_t out) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        const float4 tiled = read_imagef(other, at % get_image_dim(other));
        write_imagef(out, at, fmax(read_imagef(in, at), tiled));
    }
    __kernel void look_up(__global const uchar *in, __global uchar *out, __constant uchar *table) {
        out[get_global_id(0)] = table[in[get_global_id(0)]];
    }""")
    pixels, other = draw("in.png", 24, 16), draw("other.png", 12, 8, 1, seed=1)
    np.save("table.npy", table := noise(256, 1, 1))
    steps = (
        "own.cl:lighter,other=@other.png",
        "own.cl:look_up,table=@table.npy,global=$width*$height*3",
    )
    cli.ok("in.png", "-o", "out.png", *kernels(opencl, *steps))
    expected = table[0][np.maximum(pixels, np.tile(other, (2, 2))[..., None])]
    assert np.array_equal(pixels_of("out.png"), expected)


@pytest.mark.parametrize("orientation", [2, 5, 6, 7])
def test_a_second_picture_is_upright(cli, opencl, orientation):
    save("""__kernel void k(__global uchar *out, __global const uchar *other) {
        out[get_global_id(0)] = other[get_global_id(0)];
    }""")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    draw("other.png", 7, 5, 1, exif=exif)
    draw("in.png", 35, 1, 1)
    cli.ok("in.png", "-o", "out.png", *kernels(opencl, "own.cl:k,other=@other.png"))
    with Image.open("other.png") as other:
        assert pixels_of("out.png").tobytes() == ImageOps.exif_transpose(other).tobytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_no_break_spaces_are_spaces(cli, opencl, encoding):
    source = "// grüß\r\n__kernel void k(__global uchar *a) {\r\n  a[get_global_id(0)] = 7; }"
    save(source.replace(" ", "\xa0"), encoding=encoding)
    draw("in.png", 9, 1, 1)
    cli.ok("in.png", "-o", "out.png", *kernels(opencl, "own.cl:k"))
    assert np.all(pixels_of("out.png") == 7)


def failure(cli, device, *steps):
    draw("in.png")
    result = cli.run("in.png", "-o", "out.png", *kernels(device, *steps))
    assert result.returncode != 0 and not Path("out.png").exists()
    return result.stderr.decode()


def test_another_stray_character_is_named_with_its_line(cli, opencl):
    save("/* \u2014 */\n__kernel void k(__global uchar *a) {\n *a = 3 \u2013 1; }")
    assert "line 3 has the stray character '\u2013' (U+2013)" in failure(cli, opencl, "own.cl:k")


@pytest.mark.parametrize(
    ("pointee", "fitting"),
    [
        ("float4", "rgba:float"),
        ("float", ":float"),
        ("uchar3", "rgba:unorm8"),
        ("uint", "rgba:unorm8"),
        ("ushort", ":unorm16"),
    ],
)
def test_a_pointer_that_cannot_be_the_pictures_is_refused(cli, opencl, pointee, fitting):
    save(f"__kernel void k(__global const {pointee} *a, __global {pointee} *b) {{ *b = *a; }}")
    assert f"--convert {fitting}\n" in failure(cli, opencl, "own.cl:k")
    cli.ok("in.png", "-o", "out.npy", "--convert", fitting, *kernels(opencl, "own.cl:k"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (["t=buffer:w"], "write buffer:w:COUNT"),
        (["t=buffer:w:4", "t=buffer:w:5"], "made with 16 bytes, not 20"),
        (["t=buffer:w:0"], "is not buffer:NAME"),
        (["t=buffer:w:99999999999*99999999999"], "bytes"),
        (["t=buffer:w:4,size=3x3"], "use global"),
        (["t=buffer:w:4,global=0"], "global must be"),
        (["t=buffer:w:4,global=9999999999"], "at most"),
        (["t=buffer:w:4,local=9999x9999"], "a group has at most"),
        (["t=@in.png"], "make its file with --convert :float"),
    ],
)
def test_wrong_keys(cli, opencl, keys, words):
    save("__kernel void k(__global float *t) {}")
    assert words in failure(cli, opencl, *(f"own.cl:k,{each}" for each in keys))


def test_the_two_languages_do_not_mix(cli):
    steps = f"{EXAMPLES}/copy.cl:copy", f"{EXAMPLES}/threshold.cu:threshold"
    assert "both OpenCL and CUDA" in failure(cli, "auto", *steps)
    assert "--device cuda" in failure(cli, "cpu", steps[1])


def test_cudas_threshold_on_a_folder(cli, cuda):
    images = [draw(f"in/{index}.png", 30 + 17 * index, 45, 1, index) for index in range(8)]
    step = f"{EXAMPLES}/threshold.cu:threshold,width=$width,height=$height,level=99"
    cli.ok("in", "-o", "out/{name}.png", "--flip", "vertical", *kernels(cuda, step), "--invert")
    for index, pixels in enumerate(images):
        assert np.array_equal(pixels_of(f"out/{index}.png"), (pixels[::-1] <= 99) * 255)


def test_cudas_kernels_share_a_buffer(cli, cuda):
    save(
        """__global__ void sum(const unsigned char *in, int count, unsigned *total) {
            extern __shared__ unsigned own[];
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            own[threadIdx.x] = i < count ? in[i] : 0;
            atomicAdd(total, own[threadIdx.x]);
        }
        __global__ void show(unsigned *out, const unsigned *total, const unsigned *more) {
            *out = *total + more[1];
        }""",
        "own.cu",
    )
    pixels = draw("in.png", 33, 21, 1)
    steps = (
        "own.cu:sum,count=$width*$height,global=$width*$height,total=buffer:t:1",
        "own.cu:show,total=buffer:t,more=1:2,size=1x1,local=1,pixel=:uint32",
    )
    cli.ok("in.png", "-o", "out.npy", *kernels(cuda, *steps))
    assert np.load("out.npy").item() == pixels.sum() + 2
