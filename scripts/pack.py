"""Packs what scripts/cross-build has built, with the libraries that it needs and their licences.

    build-tools/bin/python scripts/pack.py TARGET|source FOLDER

libheif and libavif are not packed: their codecs are GPL or under patents.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pefile

ROOT = Path(__file__).resolve().parents[1]
PLATFORMS = {
    "windows": "win_amd64",
    "linux-x86_64": "linux_x86_64",
    "linux-aarch64": "linux_aarch64",
}
# Windows has the first two itself, and Python brings the others.
NOT_OURS = re.compile(r"api-ms-|ucrtbase|python3", re.IGNORECASE)


def run(module: str, *arguments: str | Path, **variables: str) -> None:
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments],
        env={**os.environ, "PATH": path, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(done.stdout)


def unpack(folder: Path) -> Path:
    """The one wheel in it."""
    (wheel,) = folder.glob("*.whl")
    run("wheel", "unpack", "--dest", folder / "unpacked", wheel)
    wheel.unlink()
    (unpacked,) = (folder / "unpacked").iterdir()
    return unpacked


def add_licences(build: Path, libraries: Iterable[Path], notices: Path) -> None:
    """A library may be named like libpng16-1a2b3c4d.so.16."""
    names = {re.sub(r"-[0-9a-f]{8,32}\.", ".", library.name).lower() for library in libraries}
    for record in (build / "cross/libraries/conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        found = names & {Path(file).name.lower() for file in package["files"]}
        if found and "GPL" in package["license"]:
            sys.exit(f"{package['name']} is under {package['license']}")
        if found:
            texts = Path(package["extracted_package_dir"], "info/licenses")
            shutil.copytree(texts, notices / package["name"])
        names -= found
    if names:
        sys.exit(f"no licence is known for {names}")
    for notice in build.glob("cross/giflib/COPYING"):  # it is linked in
        shutil.copy(notice, notices / "giflib")


def needed_dlls(binary: Path, folder: Path) -> set[Path]:
    present = {path.name.lower(): path for path in folder.glob("*.dll")}
    with pefile.PE(binary) as parsed:
        names = [entry.dll.decode().lower() for entry in parsed.DIRECTORY_ENTRY_IMPORT]
    direct = {present[name] for name in names if name in present and not NOT_OURS.match(name)}
    return direct.union(*(needed_dlls(dll, folder) for dll in direct))


def pack_zip(build: Path, work: Path, version: str, folder: Path) -> None:
    dlls = needed_dlls(build / "trilobe.exe", build / "cross/libraries/Library/bin")
    for dll in dlls:
        shutil.copy(dll, build)
    top = work / f"trilobe-{version}-windows"
    shutil.copytree(ROOT / "include", top / "include")
    for file in (
        *dlls,
        *(build / f"trilobe.{kind}" for kind in ("exe", "dll", "lib")),
        ROOT / "LICENSE",
    ):
        shutil.copy(file, top)
    add_licences(build, dlls, top / "licenses")
    print(shutil.make_archive(str(folder / top.name), "zip", work, top.name))


def add_binaries(build: Path, unpacked: Path, platform: str) -> None:
    (facts,) = unpacked.glob("*.dist-info")
    tag = f"Root-Is-Purelib: false\nTag: cp311-abi3-{platform}"
    (facts / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: trilobe\n{tag}\n")
    if platform.startswith("win"):
        shutil.copy(build / "python/trilobe/_core.pyd", unpacked / "trilobe")
        shutil.copy(build / "trilobe.exe", unpacked / "trilobe")
        (facts / "entry_points.txt").write_text(
            "[console_scripts]\ntrilobe = trilobe._command:main\n"
        )
    else:
        shutil.copy(build / "python/trilobe/_core.abi3.so", unpacked / "trilobe")
        (scripts := facts.with_suffix(".data") / "scripts").mkdir(parents=True)
        shutil.copy(build / "trilobe", scripts)


def bundle_libraries(build: Path, wheel: Path, platform: str, folder: Path) -> None:
    libraries = build / "cross/libraries"
    if platform.startswith("win"):
        found = "--add-path", libraries / "Library/bin", "--analyze-existing-exes"
        run("delvewheel", "repair", *found, "--wheel-dir", folder, wheel)
    else:
        options = "--wheel-dir", folder
        run(
            "auditwheel",
            "repair",
            *options,
            wheel,
            AUDITWHEEL_LD_LIBRARY_PATH=str(libraries / "lib"),
        )


def pack(target: str, work: Path, folder: Path) -> None:
    build, platform = ROOT / f"build-{target}", PLATFORMS[target]
    run(
        "build",
        "--wheel",
        "--no-isolation",
        "-Cwheel.cmake=false",
        "-Cwheel.py-api=py3",
        "--outdir",
        work / "pure",
        ROOT,
    )
    unpacked = unpack(work / "pure")
    add_binaries(build, unpacked, platform)
    run("wheel", "pack", "--dest-dir", work, unpacked)
    bundle_libraries(build, next(work.glob("*.whl")), platform, work / "bundled")
    unpacked = unpack(work / "bundled")
    bundled = [path for path in (unpacked / "trilobe.libs").iterdir() if path.name[0] != "."]
    add_licences(build, bundled, next(unpacked.glob("*.dist-info")) / "licenses")
    run("wheel", "pack", "--dest-dir", work / "bundled", unpacked)
    print(shutil.copy(next((work / "bundled").glob("*.whl")), folder))
    if target == "windows":
        pack_zip(build, work, unpacked.name.removeprefix("trilobe-"), folder)


def main() -> None:
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        if target == "source":
            run("build", "--sdist", "--no-isolation", "--outdir", work, ROOT)
            print(shutil.copy(next(Path(work).glob("*.tar.gz")), folder))
        else:
            pack(target, Path(work), folder)


if __name__ == "__main__":
    main()
