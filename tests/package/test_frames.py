"""Video frames, against the float64 formula, FFmpeg, PyAV and OpenCV."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trilobe
from pictures import assert_same, noise, resized
from PIL import Image
from scipy import ndimage

WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
FFMPEG_NAMES = {
    "nv12": "nv12",
    "nv21": "nv21",
    "i420": "yuv420p",
    "yuyv": "yuyv422",
    "uyvy": "uyvy422",
    "p010": "p010le",
}
WIDTH, HEIGHT = 96, 54


def formula(y, u, v, matrix="bt601", range="limited", siting="left"):
    unit, white = (4, 65535) if y.dtype == np.uint16 else (1, 255)
    rows, columns = np.indices(y.shape, float)
    if u.shape[0] < y.shape[0]:
        rows = (rows - 0.5) / 2
    if u.shape[1] < y.shape[1]:
        columns = (columns - 0.5 * (siting == "center")) / 2
    black, luma_span, span = (
        (16 * unit, 219 * unit, 224 * unit)
        if range == "limited"
        else (0, 256 * unit - 1, 256 * unit - 1)
    )
    cb, cr = (
        (ndimage.map_coordinates(plane / 1, (rows, columns), order=1, mode="nearest") - 128 * unit)
        / span
        for plane in (u, v)
    )
    (kr, kb), luma = WEIGHTS[matrix], (y / 1 - black) / luma_span
    red, blue = luma + 2 * (1 - kr) * cr, luma + 2 * (1 - kb) * cb
    return white * np.dstack([red, (luma - kr * red - kb * blue) / (1 - kr - kb), blue]).clip(0, 1)


def components(order, width=WIDTH, height=HEIGHT, seed=0):
    chroma = (height if order in ("yuyv", "uyvy") else (height + 1) // 2, (width + 1) // 2)
    planes = [
        noise(*shape, dtype="u2", seed=seed + i)
        for i, shape in enumerate([(height, width), chroma, chroma])
    ]
    return [plane >> 6 if order == "p010" else plane.astype("u1") for plane in planes]


def planes_of(order, y, u, v):
    if order in ("yuyv", "uyvy"):
        chroma = np.dstack([u, v]).reshape(y.shape)
        return (np.dstack([y, chroma] if order == "yuyv" else [chroma, y]),)
    if order == "i420":
        return y, u, v
    shift = 6 * (order == "p010")
    return y << shift, np.dstack([v, u] if order == "nv21" else [u, v]) << shift


def single_array(planes):
    if len(planes) == 1:
        return planes[0]
    return np.concatenate([plane.ravel() for plane in planes]).reshape(-1, planes[0].shape[1])


def assert_near(got, exact, tolerance=0.6):
    assert got.shape == exact.shape
    assert np.abs(got - exact).max() < tolerance


@pytest.mark.parametrize("order", FFMPEG_NAMES)
def test_every_order_and_key_follows_the_formula(order):
    given = components(order)
    planes = planes_of(order, *given)
    assert_near(trilobe.Pipeline()(planes, order=order), formula(*given))
    for matrix in WEIGHTS:
        for keys in ({"range": "full"}, {"siting": "center"}):
            steps = trilobe.Pipeline(order=order, matrix=matrix, **keys)
            assert_near(steps(single_array(planes)), formula(*given, matrix, **keys))


@pytest.mark.parametrize("order", ["nv12", "i420"])
def test_odd_sides_and_a_resize(order, device):
    given = components(order, 75, 41)
    planes = planes_of(order, *given)
    assert_near(rgb := trilobe.Pipeline(device=device)(planes, order=order), formula(*given))
    assert_same(
        trilobe.resize(planes, (30, 20), order=order, device=device), resized(rgb, (30, 20))
    )


def test_lists_batches_and_each():
    frames = [planes_of("nv12", *components("nv12", seed=seed)) for seed in (0, 3, 6)]
    steps = trilobe.Pipeline(order="nv12")
    expected = np.stack([*map(steps, frames)])
    assert_same(steps(frames), expected)
    assert_same(steps(np.stack([*map(single_array, frames)])), expected)
    assert_same(steps(tuple(map(np.stack, zip(*frames, strict=True)))), expected)
    crops = steps.crop((9, 8), at=trilobe.Each([(1, 3), (40, 21)]))(frames[0])
    assert_same(crops, np.stack([expected[0, 3:11, 1:10], expected[0, 21:29, 40:49]]))
    heard = []
    assert len(steps([frames[0], noise(7, 8)], on_error=lambda *each: heard.append(each))) == 1
    assert heard[0][0] == 1 and "7 rows of 8" in str(heard[0][1])
    assert_same(trilobe.read(steps.encode(frames[0], "png")), expected[0])


def test_what_is_no_frame():
    y, uv = planes_of("nv12", *components("nv12"))
    for frame, keys, message in [
        ((y, uv[1:]), {}, "where 27 of 96 are needed"),
        ((y, uv, uv), {}, "2 planes, not 3"),
        (noise(54, 96, 3), {}, "nv12"),
        ((y, uv), {"order": "p010"}, "16 bits"),
        ((y, uv), {"matrix": "bt470"}, "bt601|bt709|bt2020"),
        ("picture.png", {}, "a frame of nv12 is an array"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            trilobe.resize(frame, (8, 8), **{"order": "nv12", **keys})


def test_opencv_s_arrays_mean_the_same():
    cv2 = pytest.importorskip("cv2", reason="OpenCV is not installed")
    for order in ("nv12", "nv21", "i420", "yuyv", "uyvy"):
        y, u, v = components(order)
        array = single_array(planes_of(order, y.clip(16), u * 0 + 90, v * 0 + 170))
        theirs = cv2.cvtColor(array, getattr(cv2, f"COLOR_YUV2RGB_{order.upper()}"))
        assert_near(trilobe.Pipeline()(array, order=order), theirs / 1, 1.1)


def test_tensors_give_tensors(torch):
    planes = planes_of("nv12", *components("nv12"))
    steps = trilobe.Pipeline(order="nv12")
    got = steps(tuple(map(torch.tensor, planes)))
    assert_same(got.permute(1, 2, 0).numpy(), steps(planes))


@pytest.mark.parametrize("order", FFMPEG_NAMES)
def test_device_planes_with_a_pitch(order, cuda_torch):
    planes = planes_of(order, *components(order, 710, 402))
    pitched = []
    for plane in planes:
        rows = plane.reshape(len(plane), -1)
        memory = cuda_torch.tensor(np.pad(rows, ((0, 0), (0, -rows.shape[1] % 256)))).cuda()
        pitched.append(memory[:, : rows.shape[1]])
    steps = trilobe.Pipeline(order=order, matrix="bt709").resize((64, 48)).normalize("clip")
    got = steps([tuple(pitched)] * 3)
    assert got.is_cuda
    assert_same(got.cpu().numpy(), steps([planes] * 3, device="cpu"))


# ---- FFmpeg and PyAV ----------------------------------------------------------------------------


@pytest.fixture
def ffmpeg():
    if not shutil.which("ffmpeg"):
        pytest.skip("FFmpeg is not installed")

    def run(*arguments, size=f"{WIDTH}x{HEIGHT}", frames=3):
        pattern = f"testsrc=size=6x4:rate=10,scale={size},format=gbrp,gblur=sigma=12,lutrgb=g=val/3"
        start = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", pattern, "-frames:v", str(frames)]
        return subprocess.run([*start, *arguments], capture_output=True, check=True).stdout

    return run


def drawn_by(ffmpeg, width=WIDTH, height=HEIGHT):
    raw = ffmpeg("-f", "rawvideo", "-pix_fmt", "rgb24", "-", size=f"{width}x{height}")
    return np.frombuffer(raw, "u1").reshape(-1, height, width, 3) / 1


def survived(got, original):
    """A smooth picture's way through YUV loses less than a wrong matrix or range does."""
    assert got.shape == original.shape
    return np.abs(got / (257 if got.dtype == np.uint16 else 1) - original).mean() < 2.6


@pytest.mark.parametrize("order", FFMPEG_NAMES)
@pytest.mark.parametrize("size", [(WIDTH, HEIGHT), (95, 53)])
def test_a_pipe_of_ffmpeg_s_frames(order, size, ffmpeg, command, tmp_path):
    sides = "{}x{}".format(*size)
    matrix = ["-sws_flags", "bilinear", "-vf", "scale=out_color_matrix=bt709"]
    raw = ffmpeg(*matrix, "-f", "rawvideo", "-pix_fmt", FFMPEG_NAMES[order], "-", size=sides)
    job = [command, "-", "--raw", f"{sides},pixel={order},matrix=bt709", "--page", "all", "-o"]
    subprocess.run([*job, tmp_path / "{page}.npy"], input=raw, check=True)
    got = np.stack([np.load(path) for path in sorted(tmp_path.iterdir())])
    assert survived(got, drawn_by(ffmpeg, *size))
    subprocess.run([*job, tmp_path / "all.npy"], input=raw, check=True)
    assert_same(np.load(tmp_path / "all.npy"), got)


@pytest.mark.parametrize(
    "name", ["yuv420p", "yuvj420p", "yuv422p", "yuv444p", "yuv420p10le", "gray"]
)
def test_y4m(name, ffmpeg):
    file = ffmpeg("-strict", "-1", "-f", "yuv4mpegpipe", "-pix_fmt", name, "-")
    original = drawn_by(ffmpeg)
    if name == "gray":
        original = np.repeat((original @ (0.299, 0.587, 0.114))[..., None], 3, -1)
    assert trilobe.info(file)[:3] == ((WIDTH, HEIGHT), "y4m", 3)
    got = trilobe.read(file, page="all")
    assert survived(got, original)
    assert_same(trilobe.read(file, page=2), got[2])
    assert_same(trilobe.read(file[:-5], page=1), got[1])
    with pytest.raises(OSError, match="cut off"):
        trilobe.read(file[:-5], page="all")


def test_y4m_s_own_marks_and_ours():
    given = components("i420")
    body = b"FRAME Xany\n" + single_array(given).tobytes()
    start = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 Ip".encode()
    assert_near(trilobe.read(start + b"\n" + body), formula(*given, siting="center"))
    marked = start + b" C420mpeg2 XCOLORRANGE=FULL\n" + body
    assert_near(trilobe.read(marked, matrix="bt709"), formula(*given, "bt709", "full"))
    assert_near(trilobe.read(marked, range="limited"), formula(*given))
    for damaged in (b"YUV4MPEG2 W0 H5\n", start, start + b" C411\n" + body, start + b"\nX" + body):
        with pytest.raises((OSError, ValueError)):
            trilobe.read(damaged)


def test_a_pipe_s_frames_are_written_as_they_come(command, tmp_path):
    frame = single_array(planes_of("nv12", *components("nv12"))).tobytes()
    job = [command, "-", "--raw", f"{WIDTH}x{HEIGHT},pixel=nv12", "-o", tmp_path / "{page}.png"]
    with subprocess.Popen(job, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(frame * 200)  # far more than a pipe and its reader hold
        process.stdin.flush()
        assert_near(
            np.asarray(Image.open(min(tmp_path.glob("*.png")))), formula(*components("nv12"))
        )
        message = process.communicate(frame[:100])[1]
    assert process.returncode == 1 and b"whole frame of 7776 bytes" in message
    assert len(list(tmp_path.iterdir())) == 200


def test_raw_frames_with_a_stride(command, tmp_path):
    given = components("i420")
    padded = [np.pad(plane, ((0, 0), (0, plane.shape[1] // 3))).tobytes() for plane in given]
    (path := tmp_path / "frames.yuv").write_bytes(bytes(len(b"".join(padded))) + b"".join(padded))
    job = [command, path, "--page", "1", "-o", tmp_path / "out.npy", "--raw"]
    subprocess.run([*job, f"{WIDTH}x{HEIGHT},pixel=i420,stride=128"], check=True)
    assert_near(np.load(tmp_path / "out.npy"), formula(*given))
    wrong = subprocess.run([*job, f"{WIDTH}x{HEIGHT},pixel=i420"], capture_output=True)
    assert wrong.returncode == 1 and b"check --raw" in wrong.stderr


@pytest.fixture
def av():
    return pytest.importorskip("av", reason="PyAV is not installed")


@pytest.mark.parametrize("name", [*FFMPEG_NAMES.values(), "yuv422p", "yuv444p10le", "bgr24"])
@pytest.mark.parametrize(("matrix", "range"), [("bt709", "tv"), ("smpte170m", "pc")])
def test_pyav_s_frames_bring_their_own_keys(name, matrix, range, av, ffmpeg, tmp_path):
    scale = ["-vf", f"scale=out_color_matrix={matrix}:out_range={range}", "-pix_fmt", "yuv444p"]
    marks = ["-colorspace", matrix, "-color_range", range]
    ffmpeg(*scale, *marks, "-c:v", "ffv1", path := tmp_path / "clip.mkv")
    with av.open(path) as clip:
        frames = [frame.reformat(format=name) for frame in clip.decode(video=0)]
    assert survived(trilobe.Pipeline()(frames), original := drawn_by(ffmpeg))
    wrong = {"matrix": "bt601"} if matrix == "bt709" else {"range": "limited"}
    assert name == "bgr24" or not survived(trilobe.Pipeline(**wrong)(frames), original)


def test_the_example_reads_a_video_into_batches(av, ffmpeg, tmp_path):
    ffmpeg("-pix_fmt", "yuv420p", path := tmp_path / "clip.mp4", frames=40)
    example = Path(__file__).parents[2] / "examples" / "video_batches.py"
    printed = subprocess.run([sys.executable, example, path], capture_output=True, check=True)
    assert b"(32, 3, 224, 224)" in printed.stdout and b"(8, 3, 224, 224)" in printed.stdout
