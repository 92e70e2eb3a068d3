"""Small files with much metadata, as Pillow and tifffile write them."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

PIXELS = np.random.default_rng(1).integers(0, 256, (9, 17, 4), np.uint8)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
HDR_PROFILE = (
    PROFILE[:128] + struct.pack(">I4sII", 1, b"cicp", 144, 12) + b"cicp\0\0\0\0\x09\x10\0\1"
)
XMP = (
    b'<?xpacket begin="" id="W"?><x:xmpmeta><rdf:RDF><rdf:Description tiff:Orientation="6" '
    b'exif:PixelXDimension="17" xmpNote:HasExtendedXMP="00" photoshop:ICCProfile="a" '
    b'hdrgm:Version="1" GPano:FullPanoWidthPixels="9"><tiff:ImageWidth>17</tiff:ImageWidth>'
    b"<xmp:Thumbnails><xmpGImg:image>AA</xmpGImg:image></xmp:Thumbnails>"
    b'</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
)
RESOURCES = b"".join(
    struct.pack(">4sHHI", b"8BIM", number, 0, 10) + b"\x1c\2\x5a\0\5Paris"
    for number in (0x404, 0x40C, 0x425, 0x3ED, 2000)
)


def exifs() -> Iterator[Image.Exif]:
    camera = Image.Exif()
    camera.update({271: "Maker", 274: 6, 282: 204.0, 283: 98.0, 315: "Author", 700: XMP})
    camera.get_ifd(0x8769).update({0x927C: b"note\xff\xd8\xff\xdb\0\xff\xd9", 0xA001: 2})
    camera.get_ifd(0x8825)[2] = (48.0, 8.0, 1.5)
    yield camera
    for description in ('{"shape": [9, 17], "a": 1}', "ImageJ=1\nimages=3\n", "<OME/>"):
        other = Image.Exif()
        other.update(
            {
                270: description,
                33550: (1.0, 2.0, 0.0),
                33922: (0.0,) * 6,
                34735: (1, 1, 0, 1, 1025, 0, 1, 2),
            }
        )
        yield other


def saved(mode: str, format: str, frames: int = 1, **keys: Any) -> bytes:
    images = [Image.fromarray(np.roll(PIXELS, index, 0)) for index in range(frames)]
    images = [
        image.convert("RGB").quantize(7) if mode == "P" else image.convert(mode) for image in images
    ]
    file = io.BytesIO()
    images[0].save(file, format, save_all=frames > 1, append_images=images[1:], **keys)
    return file.getvalue()


def pngs() -> Iterator[bytes]:
    info = PngImagePlugin.PngInfo()
    info.add_text("Comment", "words", zip=True)
    info.add_text("Raw profile type exif", "\nexif\n8\n49492a0008000000\n")
    info.add_itxt("XML:com.adobe.xmp", XMP.decode())
    for name, data in (
        (b"gAMA", b"\0\1\x86\xa0"),
        (b"cHRM", b"\0\0\x70\0" * 8),
        (b"cICP", b"\x09\x10\0\1"),
    ):
        info.add(name, data)
    for mode in ("1", "P", "LA", "RGB"):
        yield saved(mode, "PNG", pnginfo=info, exif=next(exifs()), dpi=(204, 98))
        yield saved(mode, "PNG", icc_profile=PROFILE)
    yield saved("P", "PNG", 2, transparency=1)


def gifs() -> Iterator[bytes]:
    yield saved("P", "GIF", comment=b"words", transparency=2)
    yield saved("RGB", "GIF", 3, loop=0, disposal=3, duration=0)
    plain = saved("P", "GIF")[:-1]
    yield plain + b"!\xff\x0bXMP DataXMP" + XMP + b"\1" + bytes(range(255, -1, -1)) + b"\0;"
    yield plain + b"!\xff\x0bICCRGBG1012\x9c" + HDR_PROFILE + b"\0;"


def jpegs() -> Iterator[bytes]:
    def segment(marker: int, data: bytes) -> bytes:
        return struct.pack(">BBH", 255, marker, len(data) + 2) + data

    extension = (
        b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + struct.pack(">II", 4, 0) + b"<a/>"
    )
    extra = (
        segment(0xED, b"Photoshop 3.0\0" + RESOURCES)
        + segment(0xE1, extension)
        + segment(0xEB, b"own")
    )
    for mode in ("L", "RGB", "CMYK"):
        yield saved(mode, "JPEG", exif=next(exifs()), xmp=XMP, comment=b"words", extra=extra)
        yield saved(mode, "JPEG", progressive=True, icc_profile=PROFILE)[:-2]
        yield saved(mode, "JPEG", restart_marker_blocks=1, optimize=True)[:-2] + b"spare\xff\xd9"
    yield saved("RGB", "MPO", 2)


def webps() -> Iterator[bytes]:
    for lossless in (False, True):
        yield saved("RGB", "WEBP", lossless=lossless)
        yield saved(
            "RGBA", "WEBP", lossless=lossless, exif=next(exifs()), xmp=XMP, icc_profile=PROFILE
        )
        yield saved("RGBA", "WEBP", 3, lossless=lossless)


def tiffs() -> Iterator[bytes]:
    for mode, exif in zip(("RGB", "P", "CMYK", "F"), exifs(), strict=True):
        yield saved(mode, "TIFF", exif=exif)
    for mode, compression in (
        ("1", "group3"),
        ("1", "group4"),
        ("RGB", "jpeg"),
        ("LA", "tiff_lzw"),
    ):
        yield saved(mode, "TIFF", 2, compression=compression)
    layouts: list[dict[str, Any]] = [
        {"planarconfig": "contig", "photometric": "minisblack"},
        {"planarconfig": "separate", "photometric": "rgb", "bigtiff": True, "byteorder": ">"},
        {"volumetric": True, "photometric": "minisblack", "rowsperstrip": 5},
        {"volumetric": True, "photometric": "minisblack", "tile": (2, 16, 16)},
    ]
    for layout in layouts:
        file = io.BytesIO()
        tifffile.imwrite(file, PIXELS[:5], **layout)
        yield file.getvalue()


def avifs() -> Iterator[bytes]:
    exif = Image.Exif()
    exif[274] = 5
    frames = [Image.new("RGB", (64, 64), shade) for shade in ("red", "blue")]
    kinds: list[dict[str, Any]] = [{"exif": exif}, {"save_all": True, "append_images": frames[1:]}]
    for keys in kinds:
        file = io.BytesIO()
        frames[0].save(file, "AVIF", speed=10, max_threads=1, **keys)
        yield file.getvalue()
