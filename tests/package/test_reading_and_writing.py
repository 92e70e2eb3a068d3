"""Paths, bytes and open files."""

import io
import os
import warnings

import numpy as np
import pytest
import trilobe
from pictures import assert_same, decoded, encoded, noise, normalized, resized, smooth
from PIL import Image

PIXELS = noise(37, 51, 3)
PNG = encoded(PIXELS)


def test_each_way_to_give_a_file(tmp_path):
    path = tmp_path / ("-odd {name} 写😀.png" if os.name == "nt" else "-odd {name} \udcff\n.png")
    path.write_bytes(PNG)
    for file in path, str(path), PNG, bytearray(PNG), memoryview(PNG), io.BytesIO(PNG):
        assert_same(trilobe.read(file), PIXELS)
    assert_same(trilobe.read([path, PNG, io.BytesIO(PNG)]), np.stack([PIXELS] * 3))


@pytest.mark.parametrize(
    "pixels", [noise(9, 11), noise(9, 11, 2), noise(9, 11, 4), noise(9, 11, dtype="u2") * 251]
)
def test_what_is_written_opens_in_pillow(tmp_path, pixels):
    trilobe.write(tmp_path / "out.png", pixels[::-1])
    assert_same(np.asarray(Image.open(tmp_path / "out.png")), pixels[::-1])
    assert_same(trilobe.read(encoded(pixels)), pixels)


def test_jpeg_bytes_to_a_normalized_batch(device):
    files = [encoded(smooth(90 + 7 * index, 120), "jpeg") for index in range(5)]
    files.append(encoded(smooth(50, 60), "jpeg", mode="L"))
    shown = (np.asarray(Image.open(io.BytesIO(file)).convert("RGB")) for file in files)
    expected = np.stack([normalized(resized(pixels, (16, 12))) for pixels in shown])
    steps = trilobe.Pipeline(device=device).resize((16, 12)).normalize(mean=0.5, std=0.5)
    assert_same(steps(files), expected)


def test_orientation():
    exif = Image.Exif()
    exif[0x0112] = 6
    file = encoded(PIXELS, exif=exif)
    assert_same(trilobe.read(file), np.rot90(PIXELS, -1))
    assert_same(trilobe.read(file, auto_orient=False), PIXELS)


def test_a_thumbnail_of_a_jpeg():
    file = encoded(smooth(900, 1201), "jpeg", quality=95)
    small = trilobe.thumbnail(file, (100, 100))
    assert np.abs(small - resized(decoded(file), (100, 75)).astype(int)).mean() < 2


def test_pages(tmp_path):
    pages = noise(3, 9, 11)
    first, *rest = map(Image.fromarray, pages)
    first.save(file := io.BytesIO(), "tiff", save_all=True, append_images=rest)
    try:
        assert_same(trilobe.read(file.getvalue(), page=2), pages[2])
    except trilobe.UnsupportedError as error:
        pytest.skip(str(error))
    assert_same(trilobe.read(file.getvalue(), page="all"), pages)
    trilobe.write(tmp_path / "{page}.png", file.getvalue(), page="all")
    assert_same(np.asarray(Image.open(tmp_path / "1.png")), pages[1])
    with pytest.raises(ValueError, match="no page 3"):
        trilobe.read(file.getvalue(), page=3)
    for call in trilobe.read, trilobe.Pipeline().flip("horizontal"):
        with pytest.warns(UserWarning, match="first of 3 pages.*page='all'") as caught:
            call(file.getvalue())
        assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning):
        trilobe.read(file.getvalue())


def test_an_array_file():
    batch = noise(5, 9, 11, 3)
    np.save(file := io.BytesIO(), batch)
    assert_same(trilobe.read(file.getvalue()), batch)
    assert_same(np.load(io.BytesIO(trilobe.encode(batch, "npy"))), batch)


def test_a_file_s_keys():
    pixels = smooth(64, 64)
    sizes = [len(trilobe.encode(pixels, "jpeg", quality=quality)) for quality in (20, 95)]
    assert sizes[0] < sizes[1]
    assert Image.open(io.BytesIO(trilobe.encode(pixels, "jpeg", dpi=300))).info["dpi"] == (300, 300)
    exif = Image.Exif()
    exif[0x010F] = "maker"
    for metadata, kept in ("all", "maker"), ("none", None):
        file = trilobe.encode(encoded(pixels, exif=exif), "png", metadata=metadata)
        assert Image.open(io.BytesIO(file)).getexif().get(0x010F) == kept


def test_saving_a_list(tmp_path):
    steps, paths = trilobe.Pipeline().resize((8, 6)), [tmp_path / "a.png", tmp_path / "b.bmp"]
    steps.save([PNG, PNG], paths)
    for path, format in zip(paths, ("PNG", "BMP"), strict=True):
        assert Image.open(path).format == format
        assert_same(np.asarray(Image.open(path)), resized(PIXELS, (8, 6)))
    assert_same(decoded(steps.encode([PIXELS, PIXELS], "png")[1]), resized(PIXELS, (8, 6)))
    with pytest.raises(ValueError, match="one path"):
        steps.save([PNG, PNG], [paths[0], f"{tmp_path}/./a.png"])
    with pytest.raises(ValueError, match="as many paths"):
        steps.save([PNG, PNG], paths[0])


def test_a_path_is_written_as_given(tmp_path):
    trilobe.write(tmp_path / "{page} {{page}}.png", PIXELS)
    assert os.listdir(tmp_path) == ["{page} {{page}}.png"]


def test_files_that_cannot_be_read(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.png"):
        trilobe.read(tmp_path / "absent.png")
    with pytest.raises(IsADirectoryError):
        trilobe.read(tmp_path)
    for content, cause in (b"", "empty"), (b"plain text", "not an image"), (PNG[:-900], "cut off"):
        with pytest.raises(OSError, match=f"image 1: .*{cause}"):
            trilobe.read([PNG, content])
    with pytest.raises(TypeError, match="binary mode"):
        trilobe.read(io.StringIO("text"))
    with pytest.raises(ValueError, match="null byte"):
        trilobe.read("a\0b")


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "out.png"
    path.write_bytes(b"earlier")
    with pytest.raises(OSError, match="cut off"):
        trilobe.write(path, PNG[:-900])
    with pytest.raises(ValueError, match="quality"):
        trilobe.write(path, PIXELS, quality=101)
    with pytest.raises(ValueError, match="xyz"):
        trilobe.write(tmp_path / "out.xyz", PIXELS)
    with pytest.raises(FileNotFoundError):
        trilobe.write(tmp_path / "absent" / "out.png", PIXELS)
    with pytest.raises(IsADirectoryError):
        trilobe.write(tmp_path, PIXELS, "png")
    assert (os.listdir(tmp_path), path.read_bytes()) == (["out.png"], b"earlier")
