"""trilobe.ray, on a cluster of two nodes on this machine. tests/ray.sh installs Ray for it."""

import os
import signal
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import trilobe
from pictures import assert_same, encoded, noise, normalized, resized
from PIL import Image

# Ray reads these as it is imported. They keep it on the loopback interface, and reporting nothing.
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
ray = pytest.importorskip("ray", reason="Ray is not installed: tests/ray.sh runs these tests")

SIZE = (16, 12)
SHRINK = trilobe.Pipeline().resize(SIZE)


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    with tempfile.TemporaryDirectory(prefix="ray") as home, pytest.MonkeyPatch.context() as patch:
        # Without this file Ray asks the metadata servers of three clouds where it is running.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        patch.setenv("HOME", home)
        patch.setenv("RAY_TMPDIR", home)
        node = {"num_cpus": 2, "node_ip_address": "127.0.0.1", "resources": {"place": 1}}
        started = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
        try:
            started.add_node(**node)
            ray.init(address=started.address)
            ray.data.DataContext.get_current().enable_progress_bars = False
            yield started
        finally:
            ray.shutdown()
            started.shutdown()


@pytest.fixture
def tl_ray(cluster):
    import trilobe.ray

    return trilobe.ray


def picture(index):
    return noise(30 + index % 17, 40 + index % 13, 3, seed=index)


def write_inputs(folder, count):
    paths = [folder / f"part {index % 3}" / f"{{page}} {index}.png" for index in range(count)]
    for index, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(picture(index)))
    return paths


def files_below(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def dying_once(log):
    """Steps that note where they run. The first actor on the second node to have begun 20 files is
    killed a moment later, whatever it is doing then."""
    head = ray.get_runtime_context().get_node_id()
    begun, deadline = [], time.monotonic() + 240

    class Dying(trilobe.Pipeline):
        def save(self, *arguments, **keys):
            node = ray.get_runtime_context().get_node_id()
            (log / f"{node} {os.getpid()}").touch()
            begun.append(arguments)
            if len(begun) == 20 and node != head and not (log / "killed").exists():
                (log / "killed").write_text(str(os.getpid()))
                threading.Timer(0.002, os.kill, (os.getpid(), signal.SIGKILL)).start()
            super().save(*arguments, **keys)
            while node == head and not (log / "killed").exists() and time.monotonic() < deadline:
                time.sleep(0.05)  # so the head cannot do all the work first

    return Dying().resize(SIZE)


def test_every_output_is_there_once_and_whole_after_a_worker_is_killed(tl_ray, tmp_path):
    inputs, outputs, log = (tmp_path / name for name in ("in", "out", "log"))
    log.mkdir()
    paths = write_inputs(inputs, 400)
    paths[7].write_bytes(paths[7].read_bytes()[:500])
    paths[300].unlink()
    rows = [{"path": str(path)} for path in paths]

    report = tl_ray.to_files(
        ray.data.from_items(rows, override_num_blocks=10),
        dying_once(log),
        outputs / "{name}.png",
        root=inputs,
        ray_args={"compute": ray.data.ActorPoolStrategy(size=2), "resources": {"place": 1}},
    ).take_all()

    actors = [name.split() for name in os.listdir(log) if name != "killed"]
    assert len({node for node, _ in actors}) == 2
    assert not Path("/proc", (log / "killed").read_text(), "fd", "0").exists()
    assert sorted(row["path"] for row in report) == sorted(map(str, paths))
    errors = {Path(row["path"]): row["error"] for row in report if row["error"]}
    assert errors.keys() == {paths[7], paths[300]}
    assert "cut off" in errors[paths[7]]
    assert "No such file" in errors[paths[300]]
    good = {
        path.relative_to(inputs): index for index, path in enumerate(paths) if path not in errors
    }
    assert files_below(outputs) == sorted(good)
    for name, index in good.items():
        assert_same(np.asarray(Image.open(outputs / name)), resized(picture(index), SIZE))


def test_bytes_to_tensors_without_the_bad_ones(tl_ray, tmp_path):
    bad = {3, *range(16, 32)}  # a whole batch too
    rows = [
        {"id": index, "bytes": b"no image" if index in bad else encoded(picture(index))}
        for index in range(48)
    ]
    tensors = tl_ray.to_tensors(
        ray.data.from_items(rows, override_num_blocks=3),
        SHRINK.normalize(mean=0.5, std=0.5),
        on_error=lambda row, error: (tmp_path / str(row["id"])).write_text(str(error)),
        ray_args={"num_cpus": 2, "batch_size": 16},
    )
    [batch] = tensors.iter_batches(batch_size=100)
    assert batch.keys() == {"id", "image"}
    assert sorted(batch["id"]) == sorted(set(range(48)) - bad)
    expected = [normalized(resized(picture(index), SIZE)) for index in batch["id"]]
    assert_same(batch["image"], np.stack(expected))
    assert {int(name) for name in os.listdir(tmp_path)} == bad
    assert "not an image" in (tmp_path / "3").read_text()


def test_arrays_of_mixed_sizes_to_tensors_and_on_to_files(tl_ray, tmp_path):
    arrays = ray.data.from_items([{"id": index, "image": picture(index)} for index in range(6)])
    flipped = tl_ray.to_tensors(arrays, trilobe.Pipeline().flip("vertical")).materialize()
    report = tl_ray.to_files(flipped, SHRINK, tmp_path / "{id:03}.png", dpi=254)
    assert report.columns() == ["id", "output", "error"]
    for index in range(6):
        written = Image.open(tmp_path / f"{index:03}.png")
        assert_same(np.asarray(written), resized(picture(index)[::-1], SIZE))
        assert written.info["dpi"] == (254, 254)


def test_tensors_have_one_type(tl_ray):
    files = [encoded(noise(9, 9, dtype=dtype)) for dtype in ("u1", "u2")]
    rows = ray.data.from_items([{"bytes": file} for file in files], override_num_blocks=2)
    with pytest.raises(Exception, match=r"some images give uint.*convert\(\)"):
        tl_ray.to_tensors(rows, SHRINK, ray_args={"batch_size": 1}).take_all()
    converted = tl_ray.to_tensors(rows, SHRINK.convert(":float"), ray_args={"batch_size": 1})
    assert [row["image"].dtype for row in converted.take_all()] == [np.float32] * 2


def test_ray_s_own_reader_and_a_function_for_names(tl_ray, tmp_path):
    write_inputs(tmp_path / "in", 4)
    files = ray.data.read_binary_files(str(tmp_path / "in"), include_paths=True)
    tl_ray.to_files(files, SHRINK, lambda row: tmp_path / "out" / f"{row['path'][-5]}.bmp")
    assert files_below(tmp_path / "out") == [Path(f"{index}.bmp") for index in range(4)]


def test_mistakes_are_refused_before_any_work(tl_ray, tmp_path):
    paths = [tmp_path / folder / "same.png" for folder in "ab"]
    files = ray.data.from_items([{"path": str(path)} for path in paths])
    with pytest.raises(ValueError, match="two rows have one output"):
        tl_ray.to_files(files, SHRINK, tmp_path / "{name}.png")
    with pytest.raises(Exception, match="is not below the root"):
        tl_ray.to_files(files, SHRINK, tmp_path / "{name}.png", root=tmp_path / "a")
    with pytest.raises(Exception, match="'label', which is none of"):
        tl_ray.to_files(files, SHRINK, tmp_path / "{label}.png")
    with pytest.raises(ValueError, match="no column photo"):
        tl_ray.to_tensors(files, SHRINK, column="photo")
    with pytest.raises(TypeError, match="qualty"):
        tl_ray.to_files(files, SHRINK, "{name}.jpg", qualty=9)
    assert os.listdir(tmp_path) == []


def test_originals_beside_the_inputs_are_kept(tl_ray, tmp_path):
    paths = [tmp_path / name for name in ("a.bmp", "a-small.png")]
    trilobe.write(paths, [picture(0), picture(1)])
    files = ray.data.from_items([{"path": str(path)} for path in paths])
    report = tl_ray.to_files(files, SHRINK, tmp_path / "{name}-small.png").take_all()
    errors = {Path(row["path"]).name: row["error"] for row in report}
    assert "overwrite=True" in errors["a.bmp"] and "not an input" in errors["a-small.png"]
    assert trilobe.read(paths[1]).shape == picture(1).shape
    tl_ray.to_files(files, SHRINK, tmp_path / "{name}-small.png", overwrite=True)
    assert trilobe.read(paths[1]).shape[1::-1] == SIZE and len(os.listdir(tmp_path)) == 2


def test_originals_are_kept_when_ray_has_read_them(tl_ray, tmp_path):
    paths = [tmp_path / name for name in ("a.png", "b.bmp")]
    trilobe.write(paths, [picture(0), picture(1)])
    files = ray.data.read_binary_files([str(path) for path in paths], include_paths=True)
    report = tl_ray.to_files(files, SHRINK, tmp_path / "{name}.png").take_all()
    errors = {Path(row["path"]).name: row["error"] for row in report}
    assert "overwrite=True" in errors["a.png"] and not errors["b.bmp"]
    assert_same(trilobe.read(paths[0]), picture(0))
    tl_ray.to_files(files, SHRINK, tmp_path / "{name}.png", overwrite=True)
    assert_same(trilobe.read(paths[0]), resized(picture(0), SIZE))


def test_an_absent_device_ends_the_job(tl_ray):
    arrays = ray.data.from_items([{"image": picture(0)}])
    with pytest.raises(Exception, match=r"cuda:999|NVIDIA"):
        tl_ray.to_tensors(arrays, SHRINK, device="cuda:999", ray_args={"num_gpus": 0}).take_all()


def test_an_opencl_actor(tl_ray, opencl):
    arrays = ray.data.from_items([{"image": picture(0)}])
    [row] = tl_ray.to_tensors(arrays, SHRINK, device=opencl).take_all()
    assert_same(row["image"], resized(picture(0), SIZE))
