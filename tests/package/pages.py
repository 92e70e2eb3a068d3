"""Seeded pages of text at known angles, with what real scans have besides."""

import itertools
import string

import numpy as np
from pictures import noise, smooth
from PIL import Image, ImageDraw, ImageFont

FEATURES = ("columns", "table", "photograph", "noise", "borders")
LETTERS = list(string.ascii_lowercase + "eeetttaaooinnssr")


def line_of_text(random, font, width):
    words = []
    while font.getlength(" ".join(words)) < width:
        words.append("".join(random.choice(LETTERS, random.integers(1, 10))))
    return " ".join(words[:-1]).capitalize()


def write(draw, random, box, size, ink):
    left, top, right, bottom = box
    font = ImageFont.load_default(size)
    lines = [line_of_text(random, font, (right - left) * share) for share in (0.4, *[1] * 11)]
    for y in np.arange(top, bottom - size, size * random.uniform(1.15, 1.6)):
        draw.text((left, round(y)), random.choice(lines), ink, font)


def rule_table(draw, random, box, size, ink):
    left, top, right, bottom = box
    font, columns = ImageFont.load_default(size), np.linspace(left, right, 6)
    for y in range(top, bottom - 2 * size, 2 * size):
        for x, end in itertools.pairwise(columns):
            draw.rectangle((x, y, end, y + 2 * size), outline=ink, width=2)
            draw.text((x + size, y + size // 2), str(random.integers(1e6)), ink, font)


def draw_page(seed, features=(), dpi=200, degrees=None):
    """A grey page, and the angle by which its lines rise to the right."""
    random = np.random.default_rng(seed)
    width, height, margin = int(8.27 * dpi), int(11.69 * dpi), int(0.9 * dpi)
    paper, ink = int(random.integers(190, 250)), int(random.integers(10, 90))
    size, top = int(random.uniform(9, 13) * dpi / 72), margin
    page = Image.new("L", (width, height), paper)
    draw = ImageDraw.Draw(page)
    if "photograph" in features:
        shape = int(height * random.uniform(0.2, 0.4)), width - 2 * margin
        photograph = smooth(*shape, seed)[..., 0] * 0.8 + noise(*shape, seed=seed) * 0.2
        page.paste(Image.fromarray(photograph.astype("u1")), (margin, top))
        top += shape[0] + size
    if "table" in features:
        rule_table(draw, random, (margin, top, width - margin, top + height // 4), size, ink)
        top += height // 4 + size
    edges = np.linspace(
        margin, width - margin, random.integers(3, 5) if "columns" in features else 2
    )
    for left, right in itertools.pairwise(edges):
        start = top + random.integers(size)
        write(draw, random, (left, start, right - size, height - margin), size, ink)
    if degrees is None:
        degrees = random.uniform(-14.5, 14.5) if seed % 2 else random.normal(0, 1.5)
    outside = 15 if "borders" in features else paper
    pixels = np.array(page.rotate(degrees, Image.BICUBIC, fillcolor=outside), "f4")
    if "borders" in features:  # the scanner's own are level
        pixels[: margin // 3] = pixels[:, -margin // 2 :] = outside
    if "noise" in features:
        pixels *= np.linspace(1, 0.7, width, dtype="f4")
        pixels += 15 * random.standard_normal(pixels.shape, "f4")
        pixels[random.random(pixels.shape, "f4") < 0.005] = 0
    return pixels.clip(0, 255).astype("u1"), degrees


def features_of(seed):
    return [name for place, name in enumerate(FEATURES) if seed // 2 >> place & 1]
