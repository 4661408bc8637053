"""Many files, on a cluster of separate processes."""

import glob
import gzip
import json
import os
import shutil
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import pourback
import pourback.dask

pytestmark = [pytest.mark.usefixtures("examples"), pytest.mark.filterwarnings("ignore::pourback.DataWarning")]


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **settings) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def frame(shard, rows):
    """Shards differ in their means and categories, and some would read a column another way if they were
    alone.
    """
    rng = np.random.default_rng(shard)
    return pd.DataFrame(
        {
            "id": [f"s{shard}r{row}" for row in range(rows)],
            "level": (1e6 + shard + rng.normal(size=rows)).round(3),
            "town": rng.choice(["Oslo", "Turin", "oslo ", f"Town{shard % 7}"], rows),
            "seen": pd.to_datetime(1_600_000_000 + 10**6 * shard + rng.integers(0, 10**6, rows), unit="s"),
            "code": rng.choice(["12", "7"] if shard % 3 else ["A1", "B2"], rows),
            "sparse": rng.normal(size=rows).round(2) if shard > 4 else np.nan,
            "user": [f"u{user}" for user in rng.permutation(600)[:rows]] if rows <= 600 else "u0",
            "paid": rng.choice(["yes", "no"], rows),
        }
    )


def written(shards, rows=300):
    Path("data").mkdir(exist_ok=True)
    paths = [Path(f"data/part-{shard:02}.csv") for shard in range(shards)]
    for shard, path in enumerate(paths):
        frame(shard, rows + shard).to_csv(path, index=False)
    return paths


def assert_alike(ours, theirs):
    """But for floats, which agree within 1e-12."""
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(theirs, list):
        for own, other in zip(ours, theirs, strict=True):
            assert_alike(own, other)
    else:
        assert ours == (pytest.approx(theirs, rel=1e-12, abs=0) if isinstance(theirs, float) else theirs)


@pytest.mark.parametrize("scale", ["standard", "log", "robust"])
def test_the_fit_of_twenty_shards_is_that_of_one_machine(client, command, scale):
    paths = written(20)
    command("fit", *paths, "--target", "paid", "--scale", scale, "-o", "fit.json")
    ours = pourback.dask.fit("data/*.csv", "paid", scale=scale, client=client)
    assert list(ours.kinds.values()) == [
        "identifier",
        "number",
        "category",
        "datetime",
        "category",
        "number",
        "category",
        "boolean",
    ]
    for own, other in zip(ours.columns, pourback.Fit.load("fit.json").columns, strict=True):
        assert_alike(
            *({key: value for key, value in column.items() if key != "range"} for column in (own, other))
        )


class KillOnce(WorkerPlugin):
    """Kills a worker as soon as a shard is half written."""

    def __init__(self, output, marker):
        self.output, self.marker = output, marker

    def setup(self, worker):
        threading.Thread(target=self.watch, args=[worker], daemon=True).start()

    def watch(self, worker):
        for _ in range(100_000):
            is_midway = all(
                glob.glob(f"{self.output}/{name}") for name in ["shard-*", ".pourback-*/new/*.npy"]
            )
            if self.marker.exists():
                return
            if is_midway and worker.state.executing_count:
                self.marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(0.001)


@pytest.mark.skipif(os.name != "posix", reason="it needs SIGKILL")
def test_every_shard_comes_back_after_a_worker_is_killed(client):
    paths, marker = written(20, rows=8_000), Path("killed").absolute()
    client.register_plugin(KillOnce(Path("out").absolute(), marker), name="kill")
    poured = pourback.dask.pour(paths, "out", client=client)
    client.unregister_worker_plugin("kill")
    assert marker.exists()
    assert sorted(os.listdir("out")) == [
        "fit.json",
        "manifest.json",
        *(shard["folder"] for shard in poured.shards),
    ]
    pourback.dask.verify("out", paths, client=client)
    back = pourback.dask.pump("out", "back", client=client)
    assert [path.read_bytes() for path in back] == [path.read_bytes() for path in paths]


def test_a_rerun_skips_what_is_finished_and_still_right():
    paths = written(4)
    fit = pourback.dask.pour("data", "out", client="sync").fit
    stamp = lambda shard: os.stat(f"out/shard-0000{shard}/residual.bin").st_mtime_ns  # noqa: E731
    stamps = [stamp(shard) for shard in range(4)]
    shutil.rmtree("out/shard-00002")
    os.remove("out/manifest.json")
    with pytest.raises(ValueError, match="its pour did not finish"):
        pourback.load("out")
    pourback.dask.pour("data", "out", client="sync")
    assert [stamp(shard) == stamps[shard] for shard in range(4)] == [True, True, False, True]

    paths[1].write_bytes(paths[1].read_bytes().replace(b",1000001.", b",1000002.", 1))
    with pytest.raises(FileExistsError, match="another fit"):
        pourback.dask.pour("data", "out", client="sync")
    with pytest.raises(FileExistsError, match="shard-00001"):
        pourback.dask.pour("data", "out", fit=fit, client="sync")
    pourback.dask.pour(paths[:3], "out", fit=fit, force=True, client="sync")
    pourback.dask.verify("out", paths[:3], client="sync")
    assert stamp(0) == stamps[0] and not Path("out/shard-00003").exists()
    with pytest.raises(FileExistsError, match="not a poured folder"):
        pourback.dask.pour(paths, "examples", fit=fit, force=True, client="sync")


def test_rows_are_numbered_throughout(command):
    paths = written(3)
    paths[0].write_bytes(paths[0].read_bytes().rstrip())
    poured = pourback.dask.pour(paths, "out", "level", client="sync")
    header, *_ = paths[1].read_bytes().splitlines(keepends=True)
    records = [line + b"\n" for path in paths for line in path.read_bytes().splitlines()[1:]]
    manifest = json.loads(Path("out/manifest.json").read_text())
    assert [shard["rows"] for shard in manifest["shards"]] == [300, 301, 302] and len(poured) == 903

    rows = [902, 299, 300, 0, 902]
    np.save("rows.npy", rows)
    assert command("pump", "out", "-o", "-") == poured.pump() == header + b"".join(records)
    assert command("pump", "out", "--rows", "rows.npy", "-o", "-") == header + b"".join(
        records[row] for row in rows
    )
    assert command("pump", "out/shard-00000", "-o", "-") == paths[0].read_bytes()
    assert poured.decode(target=poured.target[rows], rows=rows) == poured.pump(rows)
    assert np.array_equal(poured[601]["numbers"], np.load("out/shard-00002/numbers.npy")[0])
    assert np.array_equal(poured.numbers[601], poured[601]["numbers"])
    report = json.loads(command("inspect", "out", "--json"))
    assert (report["rows"], report["columns"][5]["missing"]) == (903, 903)

    command("verify", "out")
    shutil.rmtree("out/shard-00002")
    shutil.copytree("out/shard-00001", "out/shard-00002")
    assert "shard-00002: it is not the shard that manifest.json lists" in command("verify", "out", status=1)
    Path("out/manifest.json").write_text('{\n"version": 1,\n}')
    assert "not a list of shards: trailing comma at line 3" in command("verify", "out", status=1)


def test_files_of_any_format_and_order_of_columns_come_back():
    files = [Path("a/part.parquet"), Path("b/part.parquet"), Path("b/part.csv.gz")]
    for path in files:
        path.parent.mkdir(exist_ok=True)
    frame(5, 50).to_parquet(files[0])
    frame(6, 60).iloc[:, ::-1].to_parquet(files[1])
    frame(7, 70).to_csv(files[2], index=False)
    poured = pourback.dask.pour(files, "out", client="sync")
    for _ in range(2):
        back = pourback.dask.pump("out", "back", client="sync")
    pd.testing.assert_frame_equal(pd.read_parquet(back[1]), pd.read_parquet(files[1]))
    assert gzip.decompress(back[2].read_bytes()) == gzip.decompress(files[2].read_bytes())
    with pytest.raises(ValueError, match="Pump each shard by itself"):
        poured.pump()


def test_another_scheduler_can_save_and_merge_states():
    paths = written(6)
    state, rounds = pourback.FitState(paths[0], scale={"level": "robust"}), 0
    while not state.is_complete:
        earlier, saved = state, [state.scan(path).to_bytes() for path in paths]
        state, rounds = pourback.FitState.merge(map(pourback.FitState.from_bytes, saved)), rounds + 1
    assert (rounds, state.rows) == (3, 1_815)
    assert state.finish() == pourback.dask.fit(paths, scale={"level": "robust"}, client="sync")
    with pytest.raises(ValueError, match="same tables"):
        earlier.scan(paths[0]).finish()
    with pytest.raises(ValueError, match="scanned from the same state"):
        pourback.FitState.merge([state, earlier])
    with pytest.raises(ValueError, match="checksum"):
        pourback.FitState.from_bytes(saved[0][:-1] + bytes([saved[0][-1] ^ 1]))
