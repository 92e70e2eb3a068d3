"""What users are told of drivers that cannot serve, with mock libraries in their place."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from library import ROOT

CUDA_ANSWERS = {
    "cuDriverGetVersion": "(int *version) { *version = VERSION; return 0; }",
    "cuDeviceGetCount": "(int *count) { *count = 1; return 0; }",
    "cuDeviceGetName": "(char *name) { *name = 0; return 0; }",
    "cuDeviceGetAttribute": "(int *value, int which) { *value = which == 75 ? 6 : 1; return 0; }",
    "nvrtcVersion": "(int *major, int *minor) { *major = 13, *minor = 0; return 0; }",
    "nvrtcGetNumSupportedArchs": "(int *count) { *count = 1; return 0; }",
    "nvrtcGetSupportedArchs": "(int *each) { *each = 75; return 0; }",
}


def with_pascal_card(version):
    """The environment of a mock driver for sm_61, and of an NVRTC that has dropped that."""
    sources = "".join((ROOT / "src/gpu/cuda" / name).read_text() for name in ("api.h", "nvrtc.c"))
    functions = dict.fromkeys(re.findall(r'"((?:cu|nvrtc)[A-Z]\w+)"', sources), "() { return 0; }")
    mock = "".join(f"int {name}{body}\n" for name, body in (functions | CUDA_ANSWERS).items())
    compiler = ["cc", f"-DVERSION={version}", "-shared", "-fPIC", "-xc", "-", "-o", "libcuda.so.1"]
    subprocess.run(compiler, input=mock, text=True, check=True)
    Path("none").mkdir()
    hidden = {"OCL_ICD_VENDORS": "none", "OCL_ICD_FILENAMES": ""}
    return {**os.environ, "LD_LIBRARY_PATH": os.getcwd(), **hidden}


def test_a_card_that_nvrtc_has_dropped_is_passed_over(cli):
    environment = with_pascal_card(13000) | {"TRILOBE_NVRTC": os.path.abspath("libcuda.so.1")}
    Path("in.pgm").write_bytes(b"P5 1 1 255 x")
    job = ("in.pgm", "-o", "out.pgm", "--resize", "20000x20000", "--blur", "99", "--explain")
    assert re.search(rb"device: cpu", cli.ok(*job, "--device", "auto", env=environment).stdout)
    cli.fails(1, "nvidia-cuda-nvrtc-cu12", *job, "--device", "cuda", env=environment)


def test_the_missing_nvrtc_is_named_for_the_driver(cli):
    listed = cli.ok("devices", env=with_pascal_card(11080) | {"TRILOBE_NVRTC": ""}).stdout
    assert b"nvidia-cuda-nvrtc-cu11" in listed


def test_conda_s_opencl_loader_gets_its_own_remedy(cli):
    loader = next(Path("/usr/lib").glob("*/libOpenCL.so.1"), None)
    if not loader or b"OPENCL_VENDOR_PATH" not in loader.read_bytes():
        pytest.skip("the system has no ocl-icd loader, which is also conda's")
    for folder in ("lib", "conda-meta"):
        Path(folder).mkdir()
    shutil.copy(loader, "lib")
    environment = {name: value for name, value in os.environ.items() if "OCL_ICD" not in name}
    environment |= {"LD_LIBRARY_PATH": os.path.abspath("lib"), "OPENCL_VENDOR_PATH": "conda-meta"}
    assert b"ocl-icd-system" in cli.ok("devices", env=environment).stdout
