"""Makes the pictures of steps.md: draws the inputs, and runs the command above each picture.

make test && .venv/bin/python docs/pictures/draw.py
"""

import io
import os
import re
import shlex
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageDraw, ImageFilter, ImageFont

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRILOBE_BUILD", ROOT / "build")).resolve()
WIDTH, HEIGHT, GAP = 320, 180, 40
EXAMPLE = re.compile(r"^    trilobe (.*)\n\n!\[.*\]\((.*)\)$", re.MULTILINE)

# BT.2020's primaries, adapted to D50.
WIDE_PRIMARIES = {
    b"rXYZ": (0.6734, 0.2790, -0.0019),
    b"gXYZ": (0.1656, 0.6753, 0.0300),
    b"bXYZ": (0.1251, 0.0456, 0.7973),
}


def draw_scan() -> Image.Image:
    page = Image.new("L", (WIDTH, HEIGHT), 235)
    text = (
        "A page under a lamp is\nnever evenly lit, so no\nsingle threshold suits\nall of its lines."
    )
    ImageDraw.Draw(page).text((24, 22), text, 70, ImageFont.load_default(26), spacing=8)
    page = page.rotate(2, Image.Resampling.BICUBIC, fillcolor=235)
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    light = 1 - 0.72 * np.hypot(x, y) / np.hypot(WIDTH, HEIGHT)
    return Image.fromarray((np.asarray(page) * light).astype(np.uint8))


def draw_badge(photo: Image.Image) -> Image.Image:
    alpha = Image.new("L", photo.size)
    ImageDraw.Draw(alpha).ellipse((35, 12, 285, 168), 255)
    return Image.merge("RGBA", (*photo.split(), alpha.filter(ImageFilter.GaussianBlur(5))))


def in_wide_gamut(photo: Image.Image) -> Image.Image:
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    profile = bytearray(srgb.tobytes())
    for tag, primary in WIDE_PRIMARIES.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(v * 65536) for v in primary))
    return ImageCms.profileToProfile(photo, srgb, io.BytesIO(profile))


def draw_inputs(folder: Path) -> None:
    subprocess.run([BUILD / "draw_sample", folder / "sample.png"], check=True)
    photo = Image.open(folder / "sample.png").resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)
    photo.save(folder / "photo.png")
    draw_scan().save(folder / "scan.png")
    draw_badge(photo).save(folder / "badge.png")
    in_wide_gamut(photo).save(folder / "wide-gamut.png")


def as_shown(path: Path) -> Image.Image:
    """The stored values: alpha over a chequerboard, and a tensor's planes side by side."""
    if path.suffix == ".npy":
        planes = np.hstack(np.load(path))
        return Image.fromarray(((planes - planes.min()) / np.ptp(planes) * 255).astype(np.uint8))
    image = Image.open(path).convert("RGBA")
    y, x = np.mgrid[: image.height, : image.width]
    board = Image.fromarray((255 - 50 * ((x // 10 + y // 10) % 2)).astype(np.uint8))
    return Image.alpha_composite(board.convert("RGBA"), image)


def side_by_side(before: Image.Image, after: Image.Image) -> Image.Image:
    sheet = Image.new("RGBA", (before.width + GAP + after.width, HEIGHT))
    sheet.paste(before, (0, (HEIGHT - before.height) // 2))
    sheet.paste(after, (before.width + GAP, (HEIGHT - after.height) // 2))
    x, y = before.width + GAP // 2, HEIGHT // 2
    ImageDraw.Draw(sheet).polygon([(x - 6, y - 9), (x + 8, y), (x - 6, y + 9)], "gray")
    return sheet


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "examples").symlink_to(ROOT / "examples")
        draw_inputs(folder)
        for line, picture in EXAMPLE.findall((ROOT / "docs/steps.md").read_text()):
            source, _, result, *_ = shlex.split(line)
            subprocess.run(["sh", "-c", f'"$0" {line}', BUILD / "trilobe"], cwd=folder, check=True)
            sheet = side_by_side(as_shown(folder / source), as_shown(folder / result))
            sheet.save(ROOT / "docs" / picture, quality=88, method=6)


if __name__ == "__main__":
    main()
