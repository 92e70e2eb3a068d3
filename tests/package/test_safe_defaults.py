"""The command's defaults for files hold in Python too."""

import os

import numpy as np
import pytest
import trilobe
from pictures import assert_same, noise
from PIL import Image

FLIP = trilobe.Pipeline().flip("horizontal")
FRAMES = [noise(9, 11, 3, seed=seed) for seed in range(3)]


def save_frames(path, **options):
    first, *rest = map(Image.fromarray, FRAMES)
    first.save(path, save_all=True, append_images=rest, **options)


def test_location_stays_only_in_place_or_on_request(tmp_path):
    exif = Image.Exif()
    exif[0x013B], exif[0x8825] = "Author", {1: "N"}
    path, new = tmp_path / "in.jpg", tmp_path / "new.jpg"
    Image.fromarray(FRAMES[0]).save(path, exif=exif)
    FLIP.save(path, new)
    assert dict(Image.open(new).getexif()).keys() & {0x013B, 0x8825} == {0x013B}
    FLIP.save(path, new, metadata="all")
    FLIP.save(path, path)
    assert all(Image.open(file).getexif().get_ifd(0x8825) for file in (new, path))


def test_pages_stay(tmp_path):
    save_frames(tmp_path / "in.png")
    FLIP.save(tmp_path / "in.png", tmp_path / "out.png")
    assert_same(trilobe.read(tmp_path / "out.png", page="all"), np.array(FRAMES)[:, :, ::-1])
    trilobe.write(tmp_path / "{page}.bmp", tmp_path / "in.png")
    assert_same(trilobe.read([tmp_path / f"{page}.bmp" for page in range(3)]), np.array(FRAMES))


def test_a_loss_in_place_is_refused(tmp_path):
    path = tmp_path / "in.jpg"
    save_frames(path, format="MPO")
    before = path.read_bytes()
    with open(path, "rb") as file:
        for source in (path, file):
            with pytest.raises(trilobe.UnsupportedError, match=r"pictures.*allow_loss=True"):
                FLIP.save(source, path)
    assert path.read_bytes() == before
    with pytest.warns(UserWarning, match="extra pictures"):
        FLIP.save(path, path, allow_loss=True)


@pytest.mark.skipif(os.name == "nt", reason="Windows lets few users make symbolic links")
def test_a_list_replaces_no_other_input_and_does_no_file_twice(tmp_path):
    a, b, link = (tmp_path / name for name in ("a.png", "b.png", "link.png"))
    trilobe.write([a, b], FRAMES[:2])
    os.symlink(a, link)
    with pytest.raises(ValueError, match="another's input"):
        FLIP.save([a, b], [b, tmp_path / "c.png"])
    with pytest.raises(ValueError, match="one path"):
        FLIP.save([a, link], [a, link])
    assert_same(trilobe.read([a, b]), np.array(FRAMES[:2]))


def test_a_files_bands_reach_the_array(tmp_path):
    volume = np.dstack(FRAMES)[None]
    np.save(tmp_path / "in.npy", volume)
    assert_same(FLIP(tmp_path / "in.npy").reshape(volume.shape), volume[:, :, ::-1])


def test_levels_mend_what_would_be_clipped():
    values = np.array([[0, 51, 255]], "f4")
    with pytest.raises(trilobe.UnsupportedError, match=r"levels\(\).*convert\(\)"):
        trilobe.encode(values, "png")
    for stretched in trilobe.levels(values), trilobe.levels(values, (0, 255)):
        assert np.allclose(stretched, [[0, 0.2, 1]], rtol=0, atol=1e-6)
