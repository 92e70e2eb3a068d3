"""PBM, PGM, PPM, PAM and PFM, against Netpbm's definitions."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import decode, decode_pages, noise, pixels_of


def read(cli, data):
    Path("in.pnm").write_bytes(data)
    return decode(cli, "in.pnm")


@pytest.mark.parametrize(
    "data",
    [
        b"P1\n3 2\n1 0 0\n0 1 1\n",
        b"P1# note\r\n\t3\r\n# another\r\n2 100011",
        b"P4 3 2\n\x9f\x60",
        b"P4\n3 2# to the line's end\n\x80\x7f",
        b"P7\n# note\nHEIGHT 2\nWIDTH 3\nDEPTH 1\nMAXVAL 1\nTUPLTYPE BLACKANDWHITE\nENDHDR\n"
        b"\0\1\1\1\0\0",
    ],
)
def test_black_and_white(cli, data):
    assert read(cli, data).tolist() == [[0, 255, 255], [255, 0, 0]]


@pytest.mark.parametrize("largest", [1, 15, 100, 255, 256, 1023, 65535])
@pytest.mark.parametrize(
    ("kind", "channels"), [(2, 1), (3, 3), (5, 1), (6, 3), (7, 1), (7, 2), (7, 3), (7, 4)]
)
def test_samples_are_scaled(cli, kind, channels, largest):
    samples = np.random.default_rng(0).integers(0, largest + 1, (5, 7, channels))
    header = f"P{kind}\n7 5\n{largest}\n"
    if kind == 7:
        header = f"P7\nWIDTH 7\nHEIGHT 5\nDEPTH {channels}\nMAXVAL {largest}\nENDHDR\n"
    binary = samples.astype(">u2" if largest > 255 else "u1").tobytes()
    data = " ".join(map(str, samples.ravel())).encode() if kind < 4 else binary
    expected = np.floor(samples * (65535 if largest > 255 else 255) / largest + 0.5)
    assert np.array_equal(read(cli, header.encode() + data), expected.squeeze())


@pytest.mark.parametrize(("scale", "dtype"), [(b"-1.0", "<f4"), (b"2.5", ">f4")])
@pytest.mark.parametrize(("kind", "shape"), [(b"Pf", (5, 7)), (b"PF", (5, 7, 3))])
def test_floats_run_from_the_bottom_up(cli, kind, shape, scale, dtype):
    samples = np.random.default_rng(0).normal(0, 99, shape).astype(dtype)
    assert np.array_equal(
        read(cli, kind + b" 7 5 " + scale + b"\n" + samples.tobytes()), samples[::-1]
    )
    cli.ok("in.pnm", "-o", "out.pfm")
    assert Path("out.pfm").read_bytes() == kind + b"\n7 5\n-1.0\n" + samples.astype("<f4").tobytes()


def test_images_that_follow_each_other_are_pages(cli):
    Path("in.pnm").write_bytes(b"P5 2 1 255\nabP6 1 1 255\nabc\nP4 1 2\n\0\x80\n")
    pages = [page.tolist() for page in decode_pages(cli, "in.pnm")]
    assert pages == [[[97, 98]], [[[97, 98, 99]]], [[255], [0]]]
    assert b"first of 3 pages" in cli.ok("in.pnm", "-o", "out.png").stderr


@pytest.mark.parametrize(
    ("extension", "expected"),
    [
        ("pbm", b"P4\n2 1\n\x80"),
        ("pgm", b"P5\n2 1\n255\n\2\xff"),
        ("ppm", b"P6\n2 1\n255\n\1\2\3\xff\xff\xff"),
        ("pnm", b"P6\n2 1\n255\n\1\2\3\xff\xff\xff"),
        (
            "pam",
            b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
            b"\1\2\3\xff\4\5\6\0",
        ),
    ],
)
def test_the_extension_chooses_the_kind(cli, extension, expected):
    np.save("in.npy", np.array([[[1, 2, 3, 255], [4, 5, 6, 0]]], "u1"))
    cli.ok("in.npy", "-o", f"out.{extension}")
    assert Path(f"out.{extension}").read_bytes() == expected


def test_16_bits_are_written_high_byte_first(cli):
    np.save("in.npy", noise(7, 5, 1).astype("u2") * 251)
    cli.ok("in.npy", "-o", "out.pgm")
    assert np.array_equal(pixels_of("out.pgm"), np.load("in.npy"))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"P2 1 1 9 10", "over its largest"),
        (b"P5 1 1 9\n\x0a", "over its largest"),
        (b"P2 1 1 9 -1", "whole number"),
        (b"P1 1 1 2", "neither 0 nor 1"),
        (b"P5 1 1 0\n\0", "largest value"),
        (b"P5 1 1 65536\n\0\0", "largest value"),
        (b"P5 0 1 255\n", "in.pnm: "),
        (b"P5 99999999999999999999 1 255\n", "whole number"),
        (b"Pf 1 1 nan\nabcd", "scale"),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 0\nMAXVAL 255\nENDHDR\nabcde", "in.pnm: "),
        (b"P2 2 2 255 100 200 255", "cut off"),
    ],
)
def test_damage(cli, data, words):
    Path("in.pnm").write_bytes(data)
    cli.fails(1, words, "in.pnm", "-o", "out.png")


def test_the_corpus(cli, corpus):
    paths = sorted(corpus.glob("**/*.p[bgpnf]m"))
    assert len(paths) > 12
    for path in paths:
        expected = pixels_of(path)
        assert np.array_equal(decode(cli, path), expected * (255 if expected.dtype == bool else 1))
