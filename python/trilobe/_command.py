"""The command of the wheel for Windows, whose libraries lie where Windows would not look."""

import os
import signal
import subprocess
import sys
from pathlib import Path


def main() -> int:
    package = Path(__file__).parent
    path = os.pathsep.join((str(package.with_name("trilobe.libs")), sys.base_prefix))
    environment = {**os.environ, "PATH": os.pathsep.join((path, os.environ.get("PATH", "")))}
    signal.signal(signal.SIGINT, lambda *_: None)  # the command hears Ctrl-C too, and ends cleanly
    return subprocess.call([package / "trilobe.exe", *sys.argv[1:]], env=environment)
