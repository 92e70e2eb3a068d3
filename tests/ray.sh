#!/bin/sh
# Tests trilobe.ray on a local cluster of two nodes, with the package in $TRILOBE_BUILD. Ray is
# large, so it has a virtual environment of its own there. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
export TRILOBE_BUILD="${TRILOBE_BUILD:-build}"
venv=$TRILOBE_BUILD/ray-venv

if [ ! -f "$venv/ready" ]; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check 'ray[data]' pytest \
        "$(grep ^pillow tests/requirements.txt)"
    touch "$venv/ready"
fi
"$venv/bin/python" -c 'import ray.data' # so that the tests cannot pass by being skipped
exec "$venv/bin/pytest" -q tests/package/test_ray.py "$@"
