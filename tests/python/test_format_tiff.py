"""TIFF, against tifffile, Pillow and libvips."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from cli_support import (
    check_cut_off,
    decode,
    decode_pages,
    draw,
    noise,
    pixels_in_libvips,
    pixels_of,
    within_a_gibibyte,
)
from PIL import Image, ImageCms, ImageOps

tifffile = pytest.importorskip("tifffile", reason="tifffile is not installed")

WIDTH, HEIGHT, BITS, PHOTOMETRIC, OFFSETS, SAMPLES, COUNTS = 256, 257, 258, 262, 273, 277, 279
ROWS_PER_STRIP, PLANAR, TILE_WIDTH, TILE_LENGTH, SAMPLE_FORMAT = 278, 284, 322, 323, 339
MAKE, EXIF, GPS, EXPOSURE, TAKEN, LATITUDE = 0x010F, 0x8769, 0x8825, 0x829A, 0x9003, 2


@pytest.fixture(autouse=True)
def needs_tiff(cli):
    cli.need("tiff")


def samples(dtype, channels, height=37, width=45):
    random = np.random.default_rng(channels)
    shape = (height, width, channels) if channels > 1 else (height, width)
    if np.dtype(dtype).kind == "f":
        return random.normal(0, 100, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def describe(channels):
    return {
        "photometric": "rgb" if channels > 2 else "minisblack",
        "extrasamples": ["unassalpha"] if channels % 2 == 0 else None,
    }


def assemble(path, data, tags):
    """One strip, with tags that no well-behaved writer gives."""
    tags = {PHOTOMETRIC: 1, OFFSETS: 8, COUNTS: len(data), **tags}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in sorted(tags))
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    Path(path).write_bytes(b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory)


def scaled(values, bits):
    full = 255 if bits <= 8 else 65535
    return np.floor(values * float(full) / (2**bits - 1) + 0.5)


def straight(pixels):
    """In float64, and 0 where there is no alpha."""
    alpha, full = pixels[..., -1:].astype(float), np.iinfo(pixels.dtype).max
    colour = np.minimum(pixels[..., :-1] * float(full) / np.maximum(alpha, 1), full)
    return np.dstack([colour * (alpha > 0), alpha])


# ---- Reading

LAYOUTS = {
    "strips": {"rowsperstrip": 5},
    "one strip, big-endian": {"byteorder": ">", "compression": "zlib"},
    "tiles, BigTIFF": {"tile": (16, 32), "bigtiff": True, "compression": "zlib"},
    "planes": {"planarconfig": "separate", "rowsperstrip": 8, "byteorder": ">"},
    "tiled planes": {"planarconfig": "separate", "tile": (32, 16)},
}
TYPES = ["u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_every_type(cli, layout):
    Path("in").mkdir()
    cases = {f"{t}-{c}": samples(t, c) for t in [*TYPES, "f8"] for c in (1, 2, 3, 4)}
    for name, pixels in cases.items():
        options = {"planarconfig": "contig", **LAYOUTS[layout]}
        if pixels.ndim == 2:
            del options["planarconfig"]
        stored = np.moveaxis(pixels, 2, 0) if options.get("planarconfig") == "separate" else pixels
        tifffile.imwrite(f"in/{name}.tif", stored, **describe(int(name[-1])), **options)
    cli.ok("in", "-o", "out/{name}.npy")
    for name, pixels in cases.items():
        expected = pixels.astype("f4") if name.startswith("f8") else pixels
        found = np.load(f"out/{name}.npy")
        assert found.dtype == expected.dtype and np.array_equal(found, expected), name


@pytest.mark.parametrize("bits", [1, 2, 3, 4, 6, 7, 9, 10, 12, 14, 15])
def test_odd_depths_are_scaled(cli, bits):
    values = samples("u2", 3, 5, 7) >> (16 - bits)
    digits = (values[..., None] >> np.arange(bits)[::-1] & 1).astype("u1")
    size = {WIDTH: 7, HEIGHT: 5, BITS: bits}
    colour, gray = (np.packbits(d.reshape(5, -1), axis=1) for d in (digits, digits[:, :, 0]))
    assemble("rgb.tif", colour.tobytes(), {**size, SAMPLES: 3, PHOTOMETRIC: 2})
    assert np.array_equal(decode(cli, "rgb.tif"), scaled(values, bits))
    assemble("white.tif", gray.tobytes(), {**size, PHOTOMETRIC: 0})
    assert np.array_equal(decode(cli, "white.tif"), scaled(2**bits - 1 - values[..., 0], bits))


def test_other_depths_keep_their_values(cli):
    assemble("12.tif", bytes.fromhex("fff7ff"), {WIDTH: 2, HEIGHT: 1, BITS: 12, SAMPLE_FORMAT: 2})
    assert decode(cli, "12.tif").tolist() == [[-1, 2047]]
    assemble("24.tif", bytes.fromhex("010203ffffff"), {WIDTH: 2, HEIGHT: 1, BITS: 24})
    assert decode(cli, "24.tif").tolist() == [[0x030201, 0xFFFFFF]]


@pytest.mark.parametrize("dtype", ["i8", "c8"])
def test_samples_that_no_pixel_format_holds(cli, dtype):
    tifffile.imwrite("in.tif", np.zeros((4, 5), dtype))
    cli.fails(1, "cannot be read", "in.tif", "-o", "out.npy")


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        ("1", "group3"),
        ("1", "group4"),
        ("1", "tiff_ccitt"),
        ("L", "packbits"),
        ("L", "jpeg"),
        ("P", "tiff_lzw"),
        ("PA", None),
        ("RGB", "jpeg"),
        ("RGBX", None),
        ("CMYK", "tiff_adobe_deflate"),
        ("YCbCr", "jpeg"),
        ("YCbCr", "tiff_lzw"),
    ],
)
def test_what_pillow_writes(cli, mode, compression):
    image = Image.fromarray(noise(45, 37, 4), "CMYK" if mode == "CMYK" else "RGBA")
    image = image if mode == "CMYK" else image.convert("RGB").convert(mode)
    image.save("in.tif", compression=compression, strip_size=2500)
    with Image.open("in.tif") as written:
        expected = written.convert({"1": "L", "L": "L", "PA": "RGBA"}.get(mode, "RGB"))
    expected = image if mode == "RGBX" else expected
    assert np.array_equal(decode(cli, "in.tif"), expected)


def test_extra_samples(cli):
    pixels = samples("u1", 6)
    extras = ["unspecified", "unassalpha", "unspecified"]
    tifffile.imwrite("six.tif", pixels, photometric="rgb", extrasamples=extras)
    assert np.array_equal(decode(cli, "six.tif"), pixels)
    cli.ok("six.tif", "-o", "out.tif", "--flip", "horizontal")
    with tifffile.TiffFile("out.tif") as file:
        assert file.pages[0].extrasamples == (0, 2, 0)
    unmarked = {WIDTH: 1, HEIGHT: 1, BITS: 8, SAMPLES: 4, PHOTOMETRIC: 2}
    assemble("unmarked.tif", bytes([200, 2, 3, 4]), unmarked)
    assert decode(cli, "unmarked.tif").tolist() == [[[200, 2, 3, 4]]]


def test_premultiplied_alpha_is_marked_or_made_straight(cli):
    pixels = np.array([[[50, 25, 0, 128], [9, 9, 9, 9]]], "u1")
    tifffile.imwrite("in.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
    assert decode(cli, "in.tif").tolist() == [[[99, 49, 0, 128], [255, 255, 255, 9]]]
    cli.ok("in.tif", "-o", "out.tif")
    with tifffile.TiffFile("out.tif") as file:
        assert file.pages[0].extrasamples == (1,) and np.array_equal(file.asarray(), pixels)


def test_lab_and_float_inks_become_rgb(cli):
    cli.need_colour()
    colours = noise() // 2 + 64
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    lab = ImageCms.profileToProfile(Image.fromarray(colours), *profiles, outputMode="LAB")
    lab.save("lab.tif")
    assert np.abs(decode(cli, "lab.tif").astype(int) - colours).max() <= 4  # Lab's own steps
    tifffile.imwrite("inks.tif", np.array([[[0, 0.5, 1, 0.25]]], "f4"), photometric="separated")
    assert decode(cli, "inks.tif").tolist() == [[[0.75, 0.375, 0]]]


def test_a_preview_is_never_taken_for_the_picture(cli):
    preview, picture = noise(8, 8), noise()
    with tifffile.TiffWriter("first.tif") as file:
        file.write(preview, subfiletype=1)
        file.write(picture)
    assert np.array_equal(decode_pages(cli, "first.tif"), [picture])
    tifffile.imwrite("alone.tif", preview, subfiletype=1)
    assert np.array_equal(decode(cli, "alone.tif"), preview)
    with tifffile.TiffWriter("camera.nef") as file:
        file.write(preview, subfiletype=1, subifds=1)
        file.write(picture)
    tifffile.imwrite("camera.dng", preview, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    for name in ("camera.nef", "camera.dng"):
        cli.fails(1, "camera's raw file", name, "-o", "out.png")
    assert cli.json(".", "-o", "out/{name}.png")["failed"] == 0


def test_a_large_strip_is_read_row_by_row(cli):
    pixels = np.tile(noise(3000, 10, 1), (300, 1))
    tifffile.imwrite("in.tif", pixels, compression="zlib", rowsperstrip=3000)
    assert np.array_equal(decode(cli, "in.tif"), pixels)


def expected_of(path):
    """Pages from tifffile; from Pillow where they need libtiff's codecs or Pillow's conversion."""
    with tifffile.TiffFile(path) as file, open(path, "rb") as stream:
        for index, page in enumerate(file.pages):
            is_plain = page.extrasamples == (1,) or page.bitspersample > 8 or file.is_bigtiff
            if not is_plain or page.photometric == 5:
                image = Image.open(stream)
                image.seek(index)
                upright = ImageOps.exif_transpose(image)
                yield np.asarray(
                    upright.convert({"1": "L", "P": "RGB", "CMYK": "RGB"}.get(image.mode))
                )
            else:
                if page.compression == 5:
                    pytest.importorskip("imagecodecs", reason="imagecodecs is not installed")
                pixels = page.asarray()
                pixels = np.moveaxis(pixels, 0, 2) if page.planarconfig == 2 else pixels
                yield straight(pixels) if page.extrasamples == (1,) else pixels


def test_the_corpus(cli, corpus):
    paths = sorted(corpus.glob("tiff/*/*.tif*"))
    assert len(paths) > 30
    for path in paths:
        for found, expected in zip(decode_pages(cli, path), expected_of(path), strict=True):
            if expected.dtype == float:
                apart = np.abs(found - expected)[expected[..., -1] > 0]
                assert apart.max() < 1, path
            elif found.dtype != expected.dtype:  # Pillow has only 8-bit CMYK
                assert np.abs(found / 257 - expected).max() < 2.5, path
            else:
                assert np.array_equal(found, expected), path


# ---- Writing


def test_every_type_is_written_as_it_is(cli):
    Path("in").mkdir()
    cases = {f"{t}-{c}": samples(t, c, 300, 250) for t in TYPES for c in (1, 2, 3, 4)}
    for name, pixels in cases.items():
        np.save(f"in/{name}.npy", pixels)
    cli.ok("in", "-o", "out/{name}.tif")
    for name, pixels in cases.items():
        found = tifffile.imread(f"out/{name}.tif")
        assert found.dtype == pixels.dtype and np.array_equal(found, pixels), name
        if name.startswith("u1") or name in ("u2-1", "i4-1", "f4-1"):
            assert np.array_equal(pixels_of(f"out/{name}.tif"), pixels), name
        if not name.startswith("f2"):
            assert np.array_equal(pixels_in_libvips(f"out/{name}.tif"), pixels), name


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_threshold_gives_group_4(cli, dtype):
    pixels = samples(dtype, 1, 700, 1001)
    np.save("in.npy", pixels)
    cli.ok("in.npy", "-o", "out.tif", "--threshold", "100")
    with Image.open("out.tif") as image:
        assert image.info["compression"] == "group4" and np.array_equal(image, pixels >= 100)
    assert np.array_equal(pixels_in_libvips("out.tif"), (pixels >= 100) * 255)
    cli.ok("out.tif", "-o", "again.tif")
    assert Path("again.tif").read_bytes() == Path("out.tif").read_bytes()
    cli.ok("out.tif", "-o", "gray.tif", "--resize", "50%")
    assert len(np.unique(pixels_of("gray.tif"))) > 2


def test_pages_go_through_pipes(cli):
    pages = [noise(9 + i, 7, seed=i) for i in range(3)]
    for page in pages:
        tifffile.imwrite("in.tif", page, append=True)
    arguments = ("-", "-o", "-", "--format", "tiff", "--page", "all")
    piped = cli.ok(*arguments, input=Path("in.tif").read_bytes()).stdout
    with tifffile.TiffFile(io.BytesIO(piped)) as file:
        assert [page.asarray().tolist() for page in file.pages] == [p.tolist() for p in pages]


@pytest.mark.parametrize("order", "<>")
def test_exif_goes_into_a_tiff_and_out_again(cli, order):
    exif = Image.Exif()
    exif.endian = order
    exif[MAKE] = "Camera"
    exif.get_ifd(EXIF).update({EXPOSURE: 0.125, TAKEN: "2020:01:02 03:04:05"})
    exif.get_ifd(GPS)[LATITUDE] = (48.0, 8.0, 1.5)
    draw("in.jpg", exif=exif)
    cli.ok("in.jpg", "-o", "out.tif", "--metadata", "all")
    cli.ok("out.tif", "-o", "out.jpg", "--metadata", "all")
    for path in ("out.tif", "out.jpg"):
        with Image.open(path) as image:
            found = image.getexif()
            assert found[MAKE] == "Camera" and found.get_ifd(GPS)[LATITUDE] == (48, 8, 1.5)
            assert found.get_ifd(EXIF)[EXPOSURE] == 0.125
            assert found.get_ifd(EXIF)[TAKEN] == "2020:01:02 03:04:05"
    assert OFFSETS not in found


# ---- Damage


@pytest.mark.parametrize("layout", LAYOUTS)
def test_cut_off(cli, layout):
    for _ in range(2):
        pixels = samples("u1", 3)
        stored = np.moveaxis(pixels, 2, 0) if "planes" in layout else pixels
        tifffile.imwrite("in.tif", stored, photometric="rgb", append=True, **LAYOUTS[layout])
    check_cut_off(cli, "in.tif")


def test_our_own_cut_off(cli):
    draw("in.png", dpi=(300, 300))
    cli.ok("in.png", "-o", "out.tif")
    check_cut_off(cli, "out.tif")


@pytest.mark.parametrize("compression", ["group4", "tiff_lzw", "tiff_adobe_deflate", "jpeg"])
def test_a_strip_that_ends_early(cli, compression):
    image = Image.fromarray(noise(64, 64, 1))
    image.convert("1" if compression == "group4" else "L").save("in.tif", compression=compression)
    with tifffile.TiffFile("in.tif", mode="r+") as file:
        counts = file.pages[0].tags[COUNTS]
        counts.overwrite(counts.value[0] // 2)
    cli.fails(1, "in.tif: ", "in.tif", "-o", "out.png")


@pytest.mark.parametrize(
    "claim",
    [
        {WIDTH: 2**31, HEIGHT: 1},
        {WIDTH: 100_000, HEIGHT: 100_000},
        {WIDTH: 30_000, HEIGHT: 30_000},
        {WIDTH: 30_000, HEIGHT: 30_000, SAMPLES: 3, PHOTOMETRIC: 2, PLANAR: 2},
        {WIDTH: 1, HEIGHT: 2**24, ROWS_PER_STRIP: 1, SAMPLES: 200, PLANAR: 2},
        {WIDTH: 30_000, HEIGHT: 1, SAMPLES: 65_535},
        {WIDTH: 4, HEIGHT: 4, TILE_WIDTH: 2**20, TILE_LENGTH: 2**20},
    ],
)
def test_huge_claims(cli, claim):
    assemble("in.tif", bytes(64), {BITS: 8, **claim})
    cli.fails(1, "in.tif: ", "in.tif", "-o", "out.png", **within_a_gibibyte(cli))


def test_all_pages_may_have_sixteen_times_the_limit(cli):
    tifffile.imwrite("in.tif", np.zeros((17, 10, 10), "u1"))
    cli.ok("in.tif", "-o", "out.png", "--max-pixels", "100")
    cli.fails(1, "--max-pixels", "in.tif", "-o", "out.png", "--max-pixels", "99")
    for output in ("out.tif", "out.npy", "{page}.png"):
        cli.fails(1, "16 times", "in.tif", "-o", output, "--page", "all", "--max-pixels", "106")
        cli.ok("in.tif", "-o", output, "--page", "all", "--max-pixels", "107")


def test_pages_that_loop(cli):
    assemble("in.tif", bytes(4), {WIDTH: 2, HEIGHT: 2, BITS: 8})
    Path("in.tif").write_bytes(Path("in.tif").read_bytes()[:-4] + struct.pack("<I", 12))
    assert cli.json("info", "in.tif")[0]["pages"] == 1
