"""JPEG on a device: Pillow's pixels, with libjpeg for the files that the kernels leave."""

import io
import subprocess
import warnings

import numpy as np
import pytest
import trilobe
from pictures import assert_same, decoded, encoded, noise, smooth
from PIL import Image, ImageOps

SIZES = [(1080, 1920), (767, 1023), (131, 97), (8, 8), (1, 1), (3, 5000), (9, 4)]
KINDS = {
    "4:2:0": {"subsampling": 2},
    "4:2:2": {"subsampling": 1},
    "4:4:4": {"subsampling": 0},
    "gray": {"mode": "L"},
    "restarts": {"restart_marker_rows": 1},
    "optimized": {"optimize": True},
    "progressive": {"progressive": True},
    "RGB": {"keep_rgb": True},
}


@pytest.fixture(params=["cuda", "opencl"])
def gpu(request):
    return {"device": request.getfixturevalue(request.param), "decode": "gpu"}


def jpeg(height=240, width=320, seed=0, **options):
    return encoded(smooth(height, width, seed), "jpeg", quality=90, **options)


def timings(command, gpu, *arguments, **keys):
    options = ["--device", gpu["device"], "--decode", "gpu", "--timings"]
    done = subprocess.run([command, *arguments, *options], capture_output=True, **keys)
    assert done.returncode == 0, done.stderr
    return done.stderr.decode()


@pytest.mark.parametrize("kind", KINDS)
def test_pixels_are_pillow_s(gpu, kind):
    files = [jpeg(*size, **KINDS[kind]) for size in SIZES]
    for actual, file in zip(trilobe.read(files, **gpu), files, strict=True):
        assert_same(actual, decoded(file))
    assert_same(trilobe.read(files[0], **gpu), decoded(files[0]))


def test_random_files(gpu):
    random, kinds, files = np.random.default_rng(0), list(KINDS.values()), []
    for seed in range(300):
        height, width = random.integers(1, 200, 2)
        pixels = smooth(height, width, seed) + noise(height, width, 3) // (1 << seed % 8)
        quality = int(random.integers(1, 101))
        files.append(encoded(pixels, "jpeg", quality=quality, **kinds[seed % 7]))
    for actual, file in zip(trilobe.read(files, **gpu), files, strict=True):
        assert_same(actual, decoded(file))


def outcomes(files, **keys):
    errors = {}
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        pixels = trilobe.read(files, on_error=errors.__setitem__, **keys)
    said = {str(warning.message) for warning in heard}
    return list(pixels), {index: str(error) for index, error in errors.items()}, said


def test_the_corpus(gpu, corpus):
    files = sorted(path for path in corpus.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    actual, expected = outcomes(files, **gpu), outcomes(files, device="cpu")
    assert actual[1:] == expected[1:]
    for found, wanted in zip(actual[0], expected[0], strict=True):
        assert_same(found, wanted)


def test_steps_see_the_decoded_pixels(gpu, tmp_path):
    steps = trilobe.Pipeline().resize((64, 64), fit="cover").normalize("clip")
    kinds = list(KINDS.values())
    files = [jpeg(300 + seed, 400, seed, **kinds[seed % len(kinds)]) for seed in range(20)]
    expected = steps([decoded(file) for file in files], device="cpu")
    files[3:3] = [b"no image", files[0][:-900]]
    (path := tmp_path / "first.jpg").write_bytes(files[0])
    assert_same(steps([path, *files[1:]], on_error=lambda *_: None, **gpu), expected)


def test_tensors_are_written_in_the_stream_s_order(cuda_torch):
    torch, files = cuda_torch, [jpeg(203, 301, seed) for seed in range(9)]
    expected = np.stack([decoded(file) for file in files])
    with torch.cuda.stream(torch.cuda.Stream()):
        for layout, order in ("chw", (0, 3, 1, 2)), ("hwc", (0, 1, 2, 3)):
            out = torch.empty(expected.transpose(order).shape, dtype=torch.uint8, device="cuda")
            torch.cuda._sleep(50_000_000)
            out.zero_()
            trilobe.read(files, out=out, layout=layout)
            assert_same(out.cpu().numpy(), expected.transpose(order))
    assert trilobe.read(files[0], decode="gpu", to="torch").is_cuda


@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientation_is_applied(gpu, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = jpeg(exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
    assert_same(trilobe.crop(file, (100, 60), at=(33, 17), **gpu), upright[17:77, 33:133])


@pytest.mark.parametrize("kind", ["4:2:0", "progressive"])
def test_damage_beside_the_crop_is_found(device, kind):
    file, keys = (
        jpeg(**KINDS[kind]),
        {"device": device, "decode": "auto" if device == "cpu" else "gpu"},
    )
    for length in 300, len(file) // 2, len(file) - 20:
        with pytest.raises(OSError, match=r"image 1: .*cut off"):
            trilobe.crop([file, file[:length], file], (8, 8), at=(0, 0), **keys)
    with pytest.warns(UserWarning, match="end marker"):
        assert_same(trilobe.read(file[:-2], **keys), decoded(file))


def test_a_thumbnail_has_the_cpu_s_bytes(gpu):
    for size in (64, 64), (500, 500):
        file = jpeg(600, 800)
        assert_same(
            trilobe.thumbnail(file, size, **gpu), trilobe.thumbnail(file, size, device="cpu")
        )


def test_the_command_says_who_decoded(gpu, command, tmp_path):
    white = np.full((1200, 1600, 3), 255, "u1")
    white[500:700] = smooth(200, 1600)
    for index, file in enumerate([jpeg(1080, 1920), jpeg(mode="L"), encoded(white, "jpeg")]):
        (tmp_path / f"{index}.jpg").write_bytes(file)
    said = timings(command, gpu, tmp_path, "-o", tmp_path / "out" / "{name}.png")
    assert "device decode: transform" in said
    assert "libjpeg" not in said
    for index in range(3):
        made, given = (tmp_path / name for name in (f"out/{index}.png", f"{index}.jpg"))
        assert_same(decoded(made.read_bytes()), decoded(given.read_bytes()))
    target = tmp_path / "out.png"
    assert "device decode: transform" in timings(command, gpu, "-", "-o", target, input=jpeg())
    assert "left to libjpeg" in timings(command, gpu, "-", "-o", target, input=jpeg()[:-2])


def test_the_plan_names_the_decoder(gpu):
    steps = trilobe.Pipeline(**gpu)
    assert "read: jpeg, on the device" in steps.explain(jpeg())
    assert "by libjpeg because it is progressive" in steps.explain(jpeg(progressive=True))
    assert "by libjpeg because that was asked for" in steps.explain(jpeg(), decode="cpu")


def test_it_needs_a_device(command, tmp_path):
    with pytest.raises(ValueError, match="decode='gpu' does not run on the CPU"):
        trilobe.read(jpeg(), decode="gpu", device="cpu")
    target = tmp_path / "out.png"
    arguments = [command, "-", "-o", target, "--decode", "gpu", "--device", "cpu"]
    done = subprocess.run(arguments, input=jpeg(), capture_output=True)
    assert (done.returncode, target.exists()) == (2, False)
    assert b"--device cuda" in done.stderr


def test_without_one_it_fails_and_does_not_fall_back(run_script, tmp_path):
    printed = run_script(
        f"""
        import trilobe
        try:
            trilobe.read({jpeg(8, 8)!r}, decode="gpu")
        except OSError as error:
            print(error)
        """,
        CUDA_VISIBLE_DEVICES="",
        TRILOBE_DEVICE="",
        OCL_ICD_VENDORS=str(tmp_path),
        OCL_ICD_FILENAMES="",
    )
    assert "NVIDIA" in printed
    assert "OpenCL" in printed
