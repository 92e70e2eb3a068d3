"""devices, formats, info, compare and bench."""

import struct
from pathlib import Path

import numpy as np
import pytest
from cli_support import draw, noise, pixels_of
from PIL import Image, ImageCms


def test_devices(cli):
    devices = cli.json("devices")
    assert devices[0]["name"] == "cpu" and devices[0]["memory_bytes"] > 0
    assert {entry["name"].split(":")[0] for entry in devices} == {"cpu", "cuda", "opencl"}
    text = cli.ok("devices").stdout.decode()
    for entry in devices:
        assert entry["available"] == (entry["problem"] is None)
        assert (entry["problem"] or entry["model"]) in text


def test_formats(cli, device):
    formats = cli.json("formats", "--device", device)
    jpeg = next(entry for entry in formats["file_formats"] if entry["name"] == "jpeg")
    assert jpeg["read"] and jpeg["write"] and "jpg" in jpeg["extensions"]
    assert "rgb:unorm565" in formats["pixel_formats"]
    assert "rgba:unorm565" not in formats["pixel_formats"]
    assert len(formats["native_formats"]) == 6
    is_opencl = device.startswith("opencl")
    assert ("rgba:unorm8" in formats["native_formats"]["2d"]["read"]) == is_opencl
    assert (b"2d: read" in cli.ok("formats", "--device", device).stdout) == is_opencl


def test_info(cli):
    exif = Image.Exif()
    exif[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    draw("a.jpg", exif=exif, dpi=(300, 150), icc_profile=profile)
    draw("b.png", channels=2)
    first, missing, second = cli.json("info", "a.jpg", "none.png", "b.png", status=1)
    assert (first["format"], first["width"], first["height"]) == ("jpeg", 16, 24)
    assert (first["orientation"], first["dpi_x"], first["dpi_y"]) == (6, 150, 300)
    assert first["profile_bytes"] == len(profile)
    assert "No such file" in missing["error"]
    assert (second["pixel_format"], second["pages"], second["profile"]) == ("graya:unorm8", 1, None)
    assert cli.json("info", "a.jpg", "--no-auto-orient")[0]["width"] == 24
    piped = cli.ok("info", "-", input=Path("b.png").read_bytes())
    assert piped.stdout.startswith(b"-: png, 24x16, graya:unorm8, 1 page")


def test_info_decodes_no_pixels_and_takes_any_size(cli):
    draw("small.jpg")
    data = Path("small.jpg").read_bytes()
    size_at = data.index(b"\xff\xc0") + 5
    Path("huge.jpg").write_bytes(
        data[:size_at] + struct.pack(">HH", 60000, 50000) + data[size_at + 4 :]
    )
    assert cli.json("info", "huge.jpg")[0]["height"] == 60000


def test_compare_measures_like_numpy(cli):
    a = draw("a.png")
    b = a.copy()
    b[3:9, 2:7] = noise(5, 6, seed=1)
    Image.fromarray(b).save("b.bmp")
    apart = np.abs(a.astype(float) - b)
    found = cli.json("compare", "a.png", "b.bmp", "--diff", "d.png", status=1)
    assert not found["equal"] and found["max_difference"] == apart.max()
    assert found["differing_share"] == pytest.approx((apart > 0).mean())
    assert found["psnr"] == pytest.approx(10 * np.log10(255**2 / (apart**2).mean()))
    assert np.array_equal(pixels_of("d.png"), apart)
    assert b"PSNR" in cli.run("compare", "a.png", "b.bmp").stdout


def test_compare_looks_at_pixels_not_formats(cli):
    gray = draw("gray.png", channels=1)
    Image.fromarray(gray).convert("RGBA").save("rgba.png")
    np.save("deep.npy", gray.astype(np.uint16) * 257)
    for other in ("gray.png", "rgba.png", "deep.npy"):
        found = cli.json("compare", "gray.png", other)
        assert found["equal"] and found["psnr"] is None


def test_compare_sees_alpha_nan_and_the_last_bit(cli):
    pixels = draw("a.png", channels=4)
    pixels[0, 0, 3] ^= 0x80
    Image.fromarray(pixels).save("b.png")
    assert (
        cli.json("compare", "a.png", "b.png", "--diff", "d.png", status=1)["max_difference"] == 128
    )
    assert pixels_of("d.png")[0, 0].tolist() == [128] * 3

    np.save("nan.npy", np.array([[np.nan, 1]], np.float32))
    np.save("one.npy", np.array([[1, 1]], np.float32))
    assert cli.json("compare", "nan.npy", "nan.npy")["equal"]
    assert cli.json("compare", "nan.npy", "one.npy", status=1)["differing_share"] == 0.5

    np.save("big.npy", np.array([[2**31]], np.uint32))
    np.save("next.npy", np.array([[2**31 + 1]], np.uint32))
    assert cli.json("compare", "big.npy", "next.npy", status=1)["max_difference"] == 1


def test_compare_exits_like_cmp(cli):
    draw("a.png")
    draw("wide.png", width=25)
    assert not cli.json("compare", "a.png", "wide.png", status=1)["same_size"]
    cli.fails(2, "none.png", "compare", "a.png", "none.png")
    cli.fails(2, "one of the two", "compare", "a.png", "a.png", "--diff", "a.png")
    cli.fails(2, "no/d.png", "compare", "a.png", "a.png", "--diff", "no/d.png")


def test_bench(cli, device):
    draw("in.png", 640, 480)
    found = cli.json("bench", "in.png", "--resize", "50%", "--device", device)
    assert found["device"].startswith(device)
    assert 0 < found["best_seconds"] <= found["median_seconds"] and found["copy_seconds"] > 0
    assert found["bytes"] == (640 * 480 + 320 * 240) * 3
