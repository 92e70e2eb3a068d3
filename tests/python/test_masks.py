"""Mask files, as people and spreadsheets save them."""

import library
import numpy as np
import pytest
from samples import assert_within_a_level

WHOLE = [[1, -2, 3], [4, 50, 6], [7, 8, -9]]
FRACTIONS = [[0.5, -1.25, 2], [0, 1, 0.125], [3, 0.75, 1]]


def read(tmp_path, content):
    """The mask, as the trace that it leaves of a single 1."""
    path = tmp_path / "my mask.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return library.run(f"--convolve '@{path}',divisor=1,edge=zero", np.pad(np.float32([[1]]), 1))


@pytest.mark.parametrize(
    "content",
    [
        "1 -2 3\n4 50 6\n7 8 -9",
        "  1  -2   3 \n  4  50   6\n  7   8  -9\n",
        "1\t-2\t3\n4\t50\t6\n7\t8\t-9\n",
        "1,-2,3\n4,50,6\n7,8,-9\n",
        "1, -2, 3,\n4, 50, 6,\n7, 8, -9\n",
        "1;-2;3\r\n4;50;6\r\n7;8;-9\r\n",
        "1 -2 3\r4 50 6\r7 8 -9\r",
        "\ufeff1,-2,3\r\n4,50,6\r\n7,8,-9\r\n,,\r\n",
        "\ufeff1\t-2\t3\r\n4\t50\t6\r\n7\t8\t-9\r\n",
        "Größe\n1 -2 3\n4 50 6\n7 8 -9\n".encode("cp1252"),
        "\n\n1 -2 3\n\n4 50 6\n \n7 8 -9\n\n",
        "# edges\n1 -2 3 # top\n// middle\n4 50 6\n% last\n7 8 -9\n",
        "My 3x3 mask, version 2\n1 -2 3\n4 50 6\n7 8 -9\n",
        "sep=;\n1;-2;3\n4;50;6\n7;8;-9\n",
        '"1","-2","3"\n"4","50","6"\n"7","8","-9"\n',
        "[[1, -2, 3],\n [4, 50, 6],\n [7, 8, -9]]\n",
        "[1 -2 3; 4 50 6; 7 8 -9]",
        "```csv\n1,-2,3\n4,50,6\n7,8,-9\n```\n",
        "+1 \u22122 3\n4\u00a050 6\n7 8 \u22129\n",
        "1.0e+00 -2.0E0 3.\n4 5e1 6\n7 8 -18/2\n",
    ],
)
def test_whole_numbers(tmp_path, content):
    assert_within_a_level(read(tmp_path, content), np.array(WHOLE, float))


@pytest.mark.parametrize(
    "content",
    [
        ".5,-1.25,2\n0,1,.125\n3,0.75,1\n",
        "0,5;-1,25;2\n0;1;0,125\n3;0,75;1\n",
        "0,5\t-1,25\t2\n0\t1\t0,125\n3\t0,75\t1\n",
        "0,5 -1,25 2\n0 1 0,125\n3 0,75 1\n",
        '"0,5","-1,25",2\n0,1,"0,125"\n3,"0,75",1\n',
        "1/2 -5/4 2\n0 1 1/8\n3 3/4 1\n",
    ],
)
def test_fractions_and_decimal_commas(tmp_path, content):
    assert_within_a_level(read(tmp_path, content), np.array(FRACTIONS))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1 2 3\n\n4 5\n7 8 9\n", "line 3 has 2 numbers, but line 1 has 3"),
        ("1 2\n3 4\n", "must be odd"),
        ("1 2 3\n4 nan 6\n7 8 9\n", "line 2: 'nan' is not a number"),
        ("nan nan nan\n4 5 6\n7 8 9\n", "line 1: 'nan' is not a number"),
        ("1 2 3\n4 5 6\n7 8 1e30\n", "line 3: '1e30' is out of range"),
        ("1 2 3\n4 five 6\n7 8 9\n", "line 2: 'five' is not a number"),
        ("1 2 3\n4 1/0 6\n7 8 9\n", "line 2: '1/0' is out of range"),
        ("#DIV/0!,2,3\n4,5,6\n7,8,9\n", "line 1: '#DIV/0!' is not a number"),
        ("1,2,3\n4,,6\n7,8,9\n", "line 2 has an empty cell"),
        ("1;2;3\n4;1,250;6\n7;8;9\n", "line 2: '1,250' may be thousands or decimals"),
        ("1 " * 257, "a side is at most 255"),
        ("# nothing\n", "no numbers"),
        ("", "no numbers"),
        ("1 2 3".encode("utf-16"), "UTF-16 .* save it as UTF-8"),
        ("1 2 3".encode("utf-16-be"), "UTF-16 .* save it as UTF-8"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "no numbers"),
    ],
)
def test_faults_name_the_file_line_and_cause(tmp_path, content, cause):
    with pytest.raises(library.TrilobeError, match=f"my mask.txt: .*{cause}") as caught:
        read(tmp_path, content)
    assert caught.value.status == library.ARGUMENT
