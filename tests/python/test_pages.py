"""Animations, documents and volumes stay whole, and a run says when they cannot."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from cli_support import (
    decode,
    decode_pages,
    draw_frames,
    files_in,
    frames_in_pillow,
    noise,
    pixels_of,
    visible,
)
from PIL import Image

ANIMATED = ["gif", "webp", "png"]


@pytest.mark.parametrize("output", ANIMATED)
@pytest.mark.parametrize("source", ANIMATED)
def test_an_animation_stays_one(cli, source, output):
    cli.need(source, output)
    frames = draw_frames(f"in.{source}", duration=[30, 70, 90], loop=0, lossless=True)
    lossless = ["--lossless"] if output == "webp" else []
    result = cli.result(f"in.{source}", "-o", f"out.{output}", "--flip", "vertical", *lossless)
    assert (result["warnings"], result["lost"]) == ([], [])
    assert np.array_equal(
        frames_in_pillow(f"out.{output}"), [visible(frame[::-1]) for frame in frames]
    )
    with Image.open(f"out.{output}") as written:
        written.seek(1)
        written.load()
        assert (written.info["duration"], written.info["loop"]) == (70, 0)


def test_a_document_stays_one(cli):
    cli.need("tiff")
    pages = [
        Image.fromarray(noise(9, 7)),
        Image.fromarray(noise(5, 8, 1) > 99),
        Image.fromarray(noise()).quantize(5),
    ]
    pages[0].save("in.tif", save_all=True, append_images=pages[1:])
    assert cli.ok("in.tif", "-o", "out.tif").stderr == b""
    with Image.open("out.tif") as written:
        for index, page in enumerate(pages):
            written.seek(index)
            assert written.mode == page.mode and np.array_equal(written, page)


@pytest.mark.parametrize(
    ("source", "output"),
    [("tif", "png"), ("tif", "gif"), ("gif", "tif"), ("gif", "jpg"), ("png", "npy")],
)
def test_any_other_output_takes_the_first_page_and_says_so(cli, source, output):
    cli.need("tiff", "gif")
    draw_frames(f"in.{source}", duration=50)
    result = cli.result(f"in.{source}", "-o", f"out.{output}")
    assert "pages" in result["lost"] and "first of 3 pages" in result["warnings"][0]
    assert cli.json("info", f"out.{output}")[0]["pages"] == 1
    assert b"first of 3 pages" in cli.ok(f"in.{source}", "-o", f"out.{output}").stderr
    assert "pages" not in cli.result(f"in.{source}", "-o", f"out.{output}", "--page", "0")["lost"]


def test_a_name_with_the_page_takes_all(cli):
    frames = draw_frames("in.png")
    cli.ok("in.png", "-o", "out/{page}/p.bmp")
    assert np.array_equal([pixels_of(f"out/{page}/p.bmp") for page in range(3)], frames)


def test_only_a_documents_own_name_makes_it_an_animated_png(cli):
    cli.need("tiff")
    frames = draw_frames("in.tif")
    cli.fails(1, "apng", "in.tif", "-o", "out.png", "--page", "all")
    cli.ok("in.tif", "-o", "out.apng", "--page", "all")
    assert np.array_equal(frames_in_pillow("out.apng"), [visible(frame) for frame in frames])


def test_a_looping_gifs_images_are_frames_whatever_their_delay(cli):
    cli.need("gif")
    frames = draw_frames("in.gif", 4, duration=0, loop=0)
    assert np.array_equal(decode_pages(cli, "in.gif"), frames)


@pytest.mark.parametrize("name", ["ppm", "gif", "webp", "png", "tif"])
def test_all_pages_from_a_pipe(cli, name):
    cli.need("gif", "webp", "tiff")
    if name == "ppm":
        frames = [noise(seed=seed) for seed in range(3)]
        data = b"".join(b"P6 24 16 255\n" + frame.tobytes() for frame in frames)
    else:
        frames = draw_frames(f"in.{name}", duration=50, lossless=True)
        data = Path(f"in.{name}").read_bytes()
    cli.ok("-", "-o", "all.npy", "--page", "all", "--convert", "rgb", input=data)
    assert np.array_equal(np.load("all.npy"), frames)
    assert b"pages" in cli.ok("-", "-o", "first.bmp", input=data).stderr


@pytest.mark.parametrize("name", ["jpg", "png"])
def test_files_that_follow_one_another_are_not_dropped_silently(cli, name):
    Image.fromarray(noise()).save(f"one.{name}")
    data = Path(f"one.{name}").read_bytes() * 3
    cli.fails(1, "there may be more", "-", "-o", "all.npy", "--page", "all", input=data)
    assert "pages" in cli.result("-", "-o", "first.npy", input=data)["lost"]
    assert "all.npy" not in files_in()


def test_an_animated_avif(cli):
    cli.need("avif", "webp")
    frames = [Image.new("RGB", (64, 64), (shade, 100, 50)) for shade in (0, 120, 240)]
    options = {"duration": [30, 70, 90], "subsampling": "4:4:4", "speed": 10, "max_threads": 1}
    frames[0].save("in.avif", save_all=True, append_images=frames[1:], **options)
    if cli.json("info", "in.avif")[0]["pages"] == 1:
        cli.fails(1, "there may be more", "in.avif", "-o", "out.webp", "--page", "all")
        pytest.skip("this build has no libavif")
    cli.ok("in.avif", "-o", "out.webp", "--lossless")
    assert (
        np.abs(np.array(frames_in_pillow("out.webp"), int) - frames_in_pillow("in.avif")).max() <= 1
    )
    with Image.open("out.webp") as written:
        written.seek(2)
        written.load()
        assert written.info["duration"] == 90


@pytest.mark.parametrize(
    "layout",
    [
        {"tile": (16, 16, 16)},
        {"tile": (2, 16, 32), "compression": "zlib"},
        {"tile": (1, 16, 16)},
        {},
        {
            "rowsperstrip": 7,
            "compression": "zlib",
            "predictor": True,
            "byteorder": ">",
            "bigtiff": True,
        },
    ],
    ids=str,
)
def test_a_volume(cli, layout):
    cli.need("tiff")
    volume = np.stack([noise(37, 20, 1, seed) for seed in range(5)]).astype("u2") * 199
    tifffile.imwrite("in.tif", volume, volumetric=True, **layout)
    assert np.array_equal(decode(cli, "in.tif"), volume)
    assert np.array_equal(decode(cli, "in.tif", "--page", "3"), volume[3])
    cli.ok("in.tif", "-o", "out.tif")
    assert np.array_equal(tifffile.imread("out.tif"), volume)
    tifffile.imwrite("in.tif", volume[::-1], volumetric=True, append=True, **layout)
    assert np.array_equal(decode_pages(cli, "in.tif"), [*volume, *volume[::-1]])


def test_a_book_goes_page_by_page(cli):
    cli.need("tiff")
    tifffile.imwrite("book.tif", np.zeros((130, 40, 30), bool))
    cli.ok("book.tif", "-o", "out.tif", "--max-pixels", str(40 * 30 * 9))
    assert Image.open("out.tif").n_frames == 130
