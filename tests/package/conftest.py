"""The package's tests run on the one in $TRILOBE_BUILD/python; if that is "installed", on pip's."""

import functools
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = os.environ.get("TRILOBE_BUILD", str(ROOT / "build"))

if BUILD != "installed":
    PACKAGES = Path(BUILD).resolve() / "python"
    if not any(PACKAGES.glob("trilobe/_core.*.so")):
        raise pytest.UsageError(f"no package was built in {PACKAGES}: it needs python3-dev")
    sys.path.insert(0, str(PACKAGES))
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, (str(PACKAGES), os.environ.get("PYTHONPATH")))
    )


@functools.cache
def device_problem(name):
    import numpy as np
    import trilobe

    try:
        trilobe.Pipeline(device=name)(np.zeros((1, 1), "u1"))
    except OSError as error:
        return str(error)
    return None


def require(name):
    """A device that $TRILOBE_TEST_DEVICES names must work; others may be absent."""
    named = os.environ.get("TRILOBE_TEST_DEVICES")
    if named is not None and name not in named.split():
        pytest.skip(f"TRILOBE_TEST_DEVICES leaves out {name}")
    if problem := device_problem(name):
        (pytest.fail if named else pytest.skip)(f"no {name} device: {problem}")
    return name


@pytest.fixture(params=os.environ.get("TRILOBE_TEST_DEVICES", "cpu cuda opencl").split())
def device(request):
    return require(request.param)


@pytest.fixture
def cuda():
    return require("cuda")


@pytest.fixture
def opencl():
    return require("opencl")


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed")


@pytest.fixture
def cuda_torch(cuda, torch):
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch cannot use CUDA")
    return torch


@pytest.fixture(params=["cpu", "cuda"])
def home(request):
    """Where a stand-in leaves its tensors."""
    if require(request.param) == "cuda":
        request.getfixturevalue("cuda_torch")
    return request.param


@pytest.fixture
def cupy(cuda):
    return pytest.importorskip("cupy", reason="CuPy is not installed")


@pytest.fixture
def need_format():
    """Skips the test in a build that cannot write a file format."""
    import numpy as np
    import trilobe

    def need(name):
        try:
            trilobe.encode(np.zeros((1, 1), "u1"), name)
        except trilobe.UnsupportedError as error:
            pytest.skip(str(error))

    return need


@pytest.fixture(scope="session")
def corpus():
    folder = Path(os.environ.get("TRILOBE_CORPUS", ROOT.parent / "shared" / "corpus"))
    if not folder.is_dir():
        pytest.skip(f"no corpus of public images at {folder}: set TRILOBE_CORPUS")
    return folder


@pytest.fixture(scope="session")
def command():
    if BUILD != "installed":
        return str(Path(BUILD).resolve() / "trilobe")
    return shutil.which("trilobe", path=Path(sys.executable).parent) or "trilobe"


@pytest.fixture
def run_script(tmp_path):
    """Runs source in a new Python, and gives what it prints."""

    def run(source, *arguments, **environment):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(source))
        done = subprocess.run(
            [sys.executable, script, *arguments],
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    return run
