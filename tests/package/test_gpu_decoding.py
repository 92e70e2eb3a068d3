"""decode="gpu": nvJPEG's pixels are near libjpeg's, and libjpeg reads what it cannot."""

import subprocess

import numpy as np
import pytest
import trilobe
from pictures import assert_same, decoded, encoded, noise, smooth
from PIL import Image

SIZES = [(1080, 1920), (767, 1023), (131, 97), (8, 8), (1, 1), (3, 5000)]
KINDS = {
    "4:2:0": {"subsampling": 2},
    "4:2:2": {"subsampling": 1},
    "4:4:4": {"subsampling": 0},
    "gray": {"mode": "L"},
    "progressive": {"progressive": True},
    "restarts": {"restart_marker_rows": 1},
    "optimized": {"optimize": True},
}


def jpeg(height=240, width=320, seed=0, **options):
    return encoded(smooth(height, width, seed), "jpeg", quality=90, **options)


def assert_near(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert np.sqrt(np.mean((actual - expected.astype(float)) ** 2)) < 4  # 36 dB


def timings(command, *arguments, **keys):
    done = subprocess.run(
        [command, *arguments, "--decode", "gpu", "--timings"], capture_output=True, **keys
    )
    assert done.returncode == 0, done.stderr
    return done.stderr.decode()


@pytest.mark.parametrize("kind", KINDS)
def test_pixels_are_near_libjpeg_s(cuda, kind):
    files = [jpeg(*size, **KINDS[kind]) for size in SIZES]
    for actual, file in zip(trilobe.read(files, decode="gpu"), files, strict=True):
        assert_near(actual, decoded(file))


def test_a_file_s_pixels_do_not_depend_on_its_batch(cuda):
    kinds = list(KINDS.values())
    files = [
        jpeg(200 + 31 * seed, 900 - 9 * seed, seed, **kinds[seed % len(kinds)])
        for seed in range(40)
    ]
    alone = [trilobe.read(file, decode="gpu") for file in files]
    for actual, expected in zip(trilobe.read(files * 3, decode="gpu"), alone * 3, strict=True):
        assert_same(actual, expected)


def test_steps_see_the_decoded_pixels(cuda_torch):
    steps = trilobe.Pipeline().resize((64, 64), fit="cover").normalize("clip")
    files = [jpeg(300 + seed, 400, seed) for seed in range(20)] + [jpeg(mode="L")]
    batch = steps(files, decode="gpu", to="torch")
    assert batch.is_cuda
    expected = steps(trilobe.read(files, decode="gpu"), device="cpu")
    assert_same(batch.cpu().numpy(), expected)


@pytest.mark.parametrize("orientation", [3, 6])
def test_orientation_is_applied(cuda, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = jpeg(exif=exif)
    assert_near(
        trilobe.read(file, decode="gpu"), np.rot90(decoded(file), {3: 2, 6: -1}[orientation])
    )


def test_other_files_are_read_exactly(cuda):
    for file in jpeg(mode="CMYK"), jpeg(keep_rgb=True), encoded(noise(20, 30, 3)):
        assert_same(trilobe.read(file, decode="gpu"), trilobe.read(file, device="cpu"))


@pytest.mark.parametrize("kind", ["4:2:0", "progressive"])
def test_a_cut_off_file_is_an_error(cuda, kind):
    file = jpeg(**KINDS[kind])
    for length in 300, len(file) // 2, len(file) - 20:
        with pytest.raises(OSError, match=r"image 1: .*cut off"):
            trilobe.read([file, file[:length], file], decode="gpu")
    with pytest.warns(UserWarning, match="end marker"):
        assert_same(trilobe.read(file[:-2], decode="gpu"), decoded(file))
    assert_near(trilobe.read(file, decode="gpu"), decoded(file))


def test_the_command_uses_nvjpeg(cuda, command, tmp_path):
    source, target = tmp_path / "in.jpg", tmp_path / "out.png"
    for options in {}, {"progressive": True}, {"mode": "L"}:
        source.write_bytes(file := jpeg(1080, 1920, **options))
        assert "nvJPEG" in timings(command, source, "-o", target)
        assert_near(np.asarray(Image.open(target)), decoded(file))
    assert "nvJPEG" in timings(command, "-", "-o", target, "--thumbnail", "64x64", input=jpeg())
    assert Image.open(target).size == (64, 48)
    assert "nvJPEG" not in timings(command, "-", "-o", target, input=jpeg(mode="CMYK"))


def test_the_plan_names_the_decoder(cuda):
    steps = trilobe.Pipeline(decode="gpu")
    assert "nvJPEG" in steps.explain(jpeg())
    assert "nvJPEG" not in steps.explain(jpeg(mode="CMYK"))


def test_it_needs_cuda(command, tmp_path):
    with pytest.raises(ValueError, match="runs on CUDA, not on cpu"):
        trilobe.read(jpeg(), decode="gpu", device="cpu")
    target = tmp_path / "out.png"
    arguments = [command, "-", "-o", target, "--decode", "gpu", "--device", "cpu"]
    done = subprocess.run(arguments, input=jpeg(), capture_output=True)
    assert (done.returncode, target.exists()) == (2, False)
    assert b"--device cuda" in done.stderr


def test_without_a_gpu_it_fails_and_does_not_fall_back(run_script):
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
    )
    assert "NVIDIA" in printed
