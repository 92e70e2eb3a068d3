"""Writes each fuzzer's first inputs, and the files that steps name: seeds.py FOLDER"""

import struct
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import pictures

NOISE = bytes(index * 73 % 251 for index in range(512))


def bitmap(size: int, bits: int, compression: int, extra: bytes, pixels: bytes) -> bytes:
    if size == 12:
        header = struct.pack("<IHHHH", size, 5, 3, 1, bits)
    else:
        header = struct.pack("<IiiHHI", size, 5, 3, 1, bits, compression).ljust(40, b"\0")
    start = (header + extra).ljust(size, b"\0") + NOISE[: 64 * (bits <= 8)]
    return b"BM" + struct.pack("<IIi", 0, 0, 14 + len(start)) + start + pixels


def bitmaps() -> Iterator[bytes]:
    for size in (12, 16, 40, 64, 124):
        for bits in (1, 2, 4, 8, 16, 24, 32, 64):
            yield bitmap(size, bits, 0, b"", NOISE[:120])
    masks = struct.pack("<4I", 0xF00, 0xF0, 0xF, 0xF000)
    profile = b"DEBM".ljust(56, b"\0") + struct.pack("<II", 130, 20)
    yield bitmap(40, 16, 6, masks, NOISE[:60])
    yield bitmap(124, 32, 3, masks + profile, NOISE[:60])
    runs = b"\2\1\0\3\1\2\3\0\0\0\0\2\1\1\3\2\0\1"
    yield bitmap(40, 8, 1, b"", runs)
    yield bitmap(40, 4, 2, b"", runs)
    yield bitmap(64, 24, 4, b"", b"\2abc\0\3abcdefghi\0\0\0\0\1")
    yield bitmap(64, 1, 3, b"", b"\0\x1c\0\x1c\0\x1c\0\x10")
    yield bitmap(40, 8, 0, b"", NOISE[:24])[14:]
    yield b"BA" + bytes(12) + bitmap(12, 24, 0, b"", NOISE[:80])


def netpbms() -> Iterator[bytes]:
    yield b"P1\n# note\n3 2\n0 10\n110"
    yield b"P2 2 2 300 0 1 299 300"
    yield b"P5 2 1 255\nab\nP6 1 1 255\nabc"
    yield b"P3 1 2 7 0 1 2 3 4 5\n"
    for header in (
        b"P4 9 2\n",
        b"P5 2 2 65535\n",
        b"P6 2 1 255\n",
        b"Pf 2 2 -1\n",
        b"PF 1 2 1.0\n",
    ):
        yield header + NOISE[:24]
    for kind in (b"RGB_ALPHA", b"CMYK"):
        fields = b"WIDTH 2\nHEIGHT 2\nDEPTH 4\nMAXVAL 255\nTUPLTYPE " + kind
        yield b"P7\n" + fields + b"\nENDHDR\n" + NOISE[:16]


def arrays() -> Iterator[bytes]:
    for index, kind in enumerate(["|u1", "|b1", ">u2", "<i4", "<f2", ">f8", "<i8", "<u8"]):
        for shape in ((2, 3), (2, 3, 3), (3, 1, 5), (2, 1, 2, 4)):
            text = repr({"descr": kind, "fortran_order": index % 3 == 2, "shape": shape})
            yield b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode() + bytes(144)


def exifs() -> Iterator[bytes]:
    directories = [
        [(271, 2, 9, 400), (274, 3, 1, 6), (282, 5, 1, 410), (296, 3, 1, 3), (0x8769, 4, 1, 108)],
        [(0x927C, 7, 30, 420), (0xA002, 4, 1, 99), (0xA005, 4, 1, 208), (0x9214, 3, 2, 7)],
        [(0x1001, 3, 1, 99), (2, 5, 3, 430)],
    ]
    for mark, order in ((b"II*\0", "<"), (b"MM\0*", ">")):
        blocks = (
            struct.pack(order + "H", len(entries))
            + b"".join(struct.pack(order + "HHII", *entry) for entry in entries)
            for entries in directories
        )
        body = b"".join(block.ljust(100, b"\0") for block in blocks)
        yield mark + struct.pack(order + "I", 8) + body + NOISE[:160]
    yield from (exif.tobytes() for exif in pictures.exifs())
    yield b"Exif\0\0II+\0" + struct.pack("<HHQQHHQQ", 8, 0, 16, 1, 274, 3, 1, 8)


def chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + bytes(4)  # the target adds checksums


def animated_pngs() -> Iterator[bytes]:
    for depth, kind, row_bytes in ((8, 0, 2), (16, 6, 16), (4, 3, 1), (8, 2, 6)):
        rows = zlib.compress((b"\0" + NOISE[1 : 1 + row_bytes]) * 2, 0)
        file = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBB3x", 3, 3, depth, kind))
        file += chunk(b"acTL", struct.pack(">II", 3, 0))
        if kind == 3:
            file += chunk(b"PLTE", NOISE[:48]) + chunk(b"tRNS", NOISE[:9])
        file += chunk(b"IDAT", rows)
        for index in range(3):
            control = struct.pack(">5I2H2B", 2 * index, 2, 2, index % 2, 1, 1, 9, index, index % 2)
            file += chunk(b"fcTL", control) + chunk(
                b"fdAT", struct.pack(">I", 2 * index + 1) + rows
            )
        yield file + chunk(b"IEND", b"")


def animated_gifs() -> Iterator[bytes]:
    for bits in (2, 7, 8):
        codes = [1 << bits, 1, 2, (1 << bits) + 2, (1 << bits) + 5, 3, 0, 1]
        data = sum(code << (bits + 1) * index for index, code in enumerate(codes))
        image = struct.pack("<c4H3B", b",", 1, 0, 3, 3, 0, bits, 12) + data.to_bytes(13, "little")
        start = b"GIF89a" + struct.pack("<HHB2x", 4, 4, 0x81) + NOISE[:12]
        yield start + b"!\xff\x0bNETSCAPE2.0\3\1\0\0\0!\xf9\4\x0d\1\0\1\0" + image * 2 + b";"


STEPS = """\
--resize 20x10,filter=bicubic,fit=cover,round=down,center=even,enlarge=no
--resize 50%,region=0.5:1:7:4.5,edge=mirror,light=2.2,precision=high --flip vertical
--resize x9,match=torchvision,filter=bilinear --normalize mean=0.5,std=1:2:3,type=half,layout=hwc
--resize 4x4x2,light=linear --resize '9x9,fit=pad,fill=#10203040' --normalize imagenet
--thumbnail 8x8,fit=cover --srgb --flatten=teal --convert rgb:unorm565
--rotate -1.5,edge=clamp,canvas=same,filter=lanczos3 --threshold sauvola,window=5,k=0.3,invert=yes
--affine 1:0.5:0:-1e-1:1:2,size=9x9,fill=red --crop 20x3+-1+2,fill=black --threshold otsu
--gray=average --convolve "1 2 1;2 4 2;1 2 1",divisor=3,offset=1,edge=wrap --threshold 40%
--convolve @mask.txt,edge=blank --convolve sobel-x --box-blur 2 --crop 1x1
--blur 1.5,edge=zero --sharpen 2,amount=1.5,threshold=3 --convert :sint32
--kernel user.cl:copy,size=4x4,pixel=r:float,define=A=1,angle=0.7,mask=@mask.txt,w=$width,v=1:2
"""
MASKS = [
    "1 2 1\n2 4 2\n1 2 1\n",
    "1 2 1;2 4 2;1 2 1",
    '\ufeffMy mask\r\n# note\r\n"0,5";-1,25;3e-2\r\n\r\n',
    "[[1, 0, -1],\n [2, 0, -2], // note\n [1, 0, \u22121]] /* note */",
    "1/9\t1/9\t1/9\n",
]

SEEDS = {
    "bmp": list(bitmaps()),
    "pnm": list(netpbms()),
    "y4m": [
        b"YUV4MPEG2 W4 H3 F25:1 A4:3 C%s XCOLORRANGE=FULL\n" % name + (b"FRAME\n" + bytes(size)) * 2
        for name, size in ((b"420jpeg", 20), (b"422p10", 48), (b"mono", 12))
    ],
    "npy": list(arrays()),
    "exif": list(exifs()),
    "steps": STEPS.encode().splitlines(),
    "masks": [mask.encode() for mask in MASKS],
    "png": [*animated_pngs(), *pictures.pngs()],
    "gif": [*animated_gifs(), *pictures.gifs()],
    "jpeg": list(pictures.jpegs()),
    "webp": list(pictures.webps()),
    "tiff": list(pictures.tiffs()),
    "heif": list(pictures.avifs()),
    "metadata": [pictures.XMP, pictures.RESOURCES, pictures.HDR_PROFILE],
    "lists": [
        b'\xef\xbb\xbf# note\r\n "a ""b"".png" ;,\r\n\n-\nc.jpg',
        b"a\0b\n\0",
        b"\xff\xfea\0",
    ],
    "files": [],
}


def main() -> None:
    folder = Path(sys.argv[1])
    for target, seeds in SEEDS.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds):
            (folder / target / f"seed-{index}").write_bytes(seed)
    (folder / "files" / "mask.txt").write_text(MASKS[0])
    (folder / "files" / "user.cl").write_text("__kernel void copy() {}\n")


if __name__ == "__main__":
    main()
