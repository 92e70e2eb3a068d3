"""Fixtures that all the tests share."""

import os
from pathlib import Path

import library
import pytest
from cli_support import WINDOWS_COMMAND, cli  # noqa: F401


@pytest.fixture(params=os.environ.get("TRILOBE_TEST_DEVICES", "cpu cuda opencl").split())
def device(request):
    """Each device in turn. One that $TRILOBE_TEST_DEVICES names must work; others may be absent."""
    problem = library.device_problem(request.param)
    if problem and "TRILOBE_TEST_DEVICES" in os.environ:
        pytest.fail(problem)
    if problem:
        pytest.skip(f"no {request.param} device: {problem}")
    return request.param


@pytest.fixture(scope="session")
def trilobe_command():
    """The path of the command, as text."""
    return WINDOWS_COMMAND or str(library.BUILD / "trilobe")


@pytest.fixture(scope="session")
def corpus():
    folder = Path(os.environ.get("TRILOBE_CORPUS", library.ROOT.parent / "shared" / "corpus"))
    if not folder.is_dir():
        pytest.skip(f"no corpus of public images at {folder}: set TRILOBE_CORPUS")
    return folder


@pytest.fixture
def quick_device(device):
    """Each device that can compile hundreds of kernels in a test: OpenCL only on a GPU."""
    if device.startswith("opencl") and not library.has_opencl_gpu():
        pytest.skip("too many kernels to compile on an OpenCL device that is no GPU")
    return device
