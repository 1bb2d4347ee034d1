"""`--cluster`, against real Dask schedulers and workers on loopback."""

import json
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from pylit import __version__
from pylit.run.cluster.host import merge_environments
from pylit.session import Session
from tests.run.dask_cluster import MARK, DaskCluster, descendants, marked
from tests.run.watching import alive, pid_in, sleeper, started
from tests.support import BIN, environment, pylit, verdicts, wait_until, write

SLOW = 120  # seconds that a busy machine may take over what needs one


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Four threads. One of the two workers has a GPU."""
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.workers = [
            cluster.worker("--resources", "GPU=1", threads=2, CUDA_VISIBLE_DEVICES="3", OMP_NUM_THREADS="1"),
            cluster.worker(threads=2, OMP_NUM_THREADS="1"),
        ]
        cluster.flags = ("--cluster", cluster.address)
        yield cluster


@pytest.fixture
def empty(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


def results(path):
    return sorted((test["name"], test["code"]) for test in json.loads(path.read_text())["tests"])


def running(run, path):
    """The pid that a test of that run writes as it starts."""
    wait_until(lambda: path.exists() or run.poll() is not None, SLOW)
    assert path.exists(), run.communicate()
    return pid_in(path)


def alone(name):
    """A test that fails if another of that name runs at the same time."""
    return f"RUN: mkdir %S/{name} && sleep 0.1 && rmdir %S/{name}\n"


def test_verdicts_equal_a_local_runs_when_a_worker_is_killed_midway(tmp_path, empty):
    config = """
        import lit.formats
        config.name, config.suffixes, config.test_format = "s", [".t"], lit.formats.ShTest()
        config.substitutions.append(("%word", lit_config.params["word"]))
        config.unpicklable = lambda: None
    """
    kinds = [
        "RUN: echo %word | FileCheck %s\nCHECK: hello",
        "RUN: false",
        "RUN: false\nXFAIL: *",
        "RUN: true\nREQUIRES: x",
    ]
    files = {f"{side}{n:02}.t": kinds[n % 4] for side in "az" for n in range(40)}
    files["m-once.t"] = "RUN: sh -c 'test -e once.pid || { echo $$ > new; mv new once.pid; exec sleep 600; }'"
    files["n-cases.t"] = "RUN-EACH: n = 0, 1\nRUN: test %{n} = 0"
    files["n-kills-its-worker.t"] = "RUN: sh -c 'kill -9 $PPID'"
    write(tmp_path, {**files, "lit.cfg": config})
    flags = (".", "--order=lexical", "-Dword=hello", "--xfail=a01.t;z00.t", "--unsupported=z01.t")
    workers = [empty.worker(), empty.worker()]

    with started(tmp_path, *flags, "--cluster", empty.address, "-q", "-o", "there.json") as run:
        sleeping = running(run, tmp_path / "once.pid")
        (victim,) = [worker for worker in workers if sleeping in [child.pid for child in descendants(worker)]]
        orphans = descendants(victim)
        victim.kill()
        assert run.wait(SLOW) == 1
        assert run.stderr.read() == ""
    assert pylit(tmp_path, *flags, "-o", "here.json").returncode == 1

    there = results(tmp_path / "there.json")
    assert there == results(tmp_path / "here.json")
    assert len(there) == 84
    assert {("s :: m-once.t", "PASS"), ("s :: z00.t", "XPASS"), ("s :: n-kills-its-worker.t", "UNRESOLVED")} < {*there}
    assert not any(alive(orphan.pid) for orphan in orphans)
    (survivor,) = [worker for worker in workers if worker is not victim]
    assert descendants(survivor) == []


def test_a_test_has_the_callers_environment_and_the_machines_gpu(tmp_path, cluster):
    config = """
        [lane.gpu]
        resources = { GPU = 1 }
        version = "test $CUDA_VISIBLE_DEVICES = 3 && echo gpu three"
        [lane.cpu]
    """
    gpu = "REQUIRES: lane=gpu\nRUN: sh -c 'test $CUDA_VISIBLE_DEVICES = 3'\n" + alone("gpu")
    env = "RUN: sh -c 'echo $MINE,$OMP_NUM_THREADS,; umask' | FileCheck %s\nCHECK: yes,,\nCHECK: 027"
    write(tmp_path, {"pylit.toml": config, "env.t": env, "fails.t": "RUN: false", **{f"g{n}.t": gpu for n in range(5)}})
    caller = {"MINE": "yes", "CUDA_VISIBLE_DEVICES": "0"}
    done = pylit(tmp_path, ".", "--all-lanes", "--cluster", cluster.file, "-o", "r.json", env=caller, umask=0o027)
    expected = {"env.t @cpu": "PASS", "env.t @gpu": "PASS", "fails.t @cpu": "FAIL", "fails.t @gpu": "FAIL"}
    expected |= {f"g{n}.t @gpu": "PASS" for n in range(5)} | {f"g{n}.t @cpu": "UNSUPPORTED" for n in range(5)}
    assert verdicts(done.stdout) == expected
    assert "14 tests, 4 workers" in done.stdout
    assert "It ran on the worker at tcp://127.0.0.1:" in done.stdout
    assert "gpu three" in (tmp_path / "r.json").read_text()


def test_a_family_of_variables_comes_whole_from_one_side():
    caller = {"HIP_VISIBLE_DEVICES": "1", "SLURM_JOB_ID": "1", "SLURM_GPUS": "8", "TMPDIR": "/a", "PATH": "/mine"}
    machine = {"ROCR_VISIBLE_DEVICES": "2", "SLURM_JOB_ID": "2", "PATH": "/theirs", "OMP_NUM_THREADS": "1"}
    assert merge_environments(caller, machine) == {
        "ROCR_VISIBLE_DEVICES": "2",
        "SLURM_JOB_ID": "2",
        "TMPDIR": "/a",
        "PATH": "/mine",
    }


def test_workers_with_different_toolchains_are_refused(tmp_path, cluster):
    files = {f"{n}.t": "RUN: sleep 1" for n in range(8)}
    write(tmp_path, {"pylit.toml": '[lane.a]\nversion = "echo gpu $CUDA_VISIBLE_DEVICES"', **files})
    done = pylit(tmp_path, ".", *cluster.flags)
    assert done.returncode == 2
    assert "lane 'a' has the toolchain" in done.stderr
    assert "'gpu 3'" in done.stderr


def test_a_resource_that_no_worker_has_is_an_error(tmp_path, cluster):
    write(tmp_path, {"pylit.toml": "[lane.big]\nresources = { GPU = 2 }", "a.t": "RUN: true"})
    done = pylit(tmp_path, ".", *cluster.flags, "--cluster-wait", "2")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no worker has the resources that lane 'big' asks for: GPU=2" in done.stderr


def test_group_limits_and_max_failures_hold_across_workers(tmp_path, cluster):
    config = """
        import lit.formats
        config.name, config.suffixes, config.test_format = "s", [".t"], lit.formats.ShTest()
        lit_config.parallelism_groups["one"], config.parallelism_group = 1, "one"
    """
    files = {f"a{n}.t": alone("group") for n in range(6)} | {f"f{n}.t": "RUN: touch %s.ran; false" for n in range(6)}
    write(tmp_path, {"lit.cfg": config, **files})
    done = pylit(tmp_path, ".", *cluster.flags, "--order=lexical", "--max-failures", "2")
    assert done.returncode == 1
    assert verdicts(done.stdout) == {f"a{n}.t": "PASS" for n in range(6)} | {"f0.t": "FAIL", "f1.t": "FAIL"}
    assert len(list(tmp_path.glob("*.ran"))) == 2


def test_j_limits_a_cluster_and_failures_can_run_again(tmp_path, cluster):
    files = {f"a{n}.t": alone("turn") for n in range(5)}
    write(tmp_path, {**files, "flaky.t": "RUN: sh -c 'test -e seen || { touch seen; false; }'"})
    done = pylit(tmp_path, ".", *cluster.flags, "-j1", "--rerun-failures")
    assert verdicts(done.stdout) == dict.fromkeys(files, "PASS") | {"flaky.t": "FLAKYPASS"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_tests_and_a_slow_one_has_held_up_nothing(tmp_path, cluster, number):
    files = {f"{side}{n:02}.t": "RUN: true" for side in "az" for n in range(50)}
    write(tmp_path, {**files, "m.t": sleeper("m")})
    with started(tmp_path, ".", *cluster.flags, "-j2", "--order=lexical", "-o", "r.json") as run:
        while "(100 of 101)" not in (line := run.stdout.readline()):
            assert line
        pid = running(run, tmp_path / "m.pid")
        run.send_signal(number)
        assert run.wait(SLOW) == 128 + number
    assert not alive(pid)
    assert [code for _, code in results(tmp_path / "r.json")] == ["PASS"] * 50 + ["SKIPPED"] + ["PASS"] * 50
    assert [descendants(worker) for worker in cluster.workers] == [[], []]


def test_workers_end_their_tests_when_pylit_is_killed(tmp_path, cluster):
    write(tmp_path, {"a.t": sleeper("a", 'trap "" TERM; '), "b.t": "RUN: true"})
    with started(tmp_path, ".", *cluster.flags) as run:
        pid = running(run, tmp_path / "a.pid")
        run.kill()
    wait_until(lambda: not alive(pid) and not any(map(descendants, cluster.workers)))


def test_max_time_ends_a_configuration_that_hangs_on_the_worker(tmp_path, cluster):
    config = """
        import os, subprocess, lit.formats
        config.name, config.suffixes, config.test_format = "s", [".t"], lit.formats.ShTest()
        if os.path.exists("loaded"):
            subprocess.run(["sleep", "600"])
        open("loaded", "w").close()
    """
    write(tmp_path, {"lit.cfg": config, "a.t": "RUN: true"})
    done = pylit(tmp_path, ".", *cluster.flags, "--max-time", "2", "-o", "r.json", env={MARK: str(tmp_path)})
    assert done.returncode == 1
    assert results(tmp_path / "r.json") == [("s :: a.t", "SKIPPED")]
    wait_until(lambda: not marked(tmp_path) and not any(map(descendants, cluster.workers)))


@pytest.mark.parametrize(
    ("vanish", "message"),
    [("shutil.rmtree(here)", "cannot see the suite"), ("os.remove(here + '/b.t')", "the test b.t")],
)
def test_a_worker_that_sees_other_files_is_an_error(tmp_path, cluster, vanish, message):
    suite = write(tmp_path / "suite", {"b.t": "RUN: true"})
    config = f"""
        import os, shutil, lit.formats
        config.name, config.suffixes, config.test_format = "s", [".t"], lit.formats.ShTest()
        here = os.path.dirname(__file__)
        if os.path.exists("loaded"):
            {vanish}
        open("loaded", "w").close()
    """
    done = pylit(tmp_path, write(suite, {"lit.cfg": config}), *cluster.flags)
    assert (done.returncode, verdicts(done.stdout)) == (2, {})
    assert "the worker at tcp://127.0.0.1:" in done.stderr
    assert message in done.stderr
    assert "shared file system" in done.stderr


def test_a_cluster_that_cannot_run_the_tests_says_why(tmp_path, empty):
    write(tmp_path, {"s/a.t": "RUN: true", "s/b.t": sleeper("b")})
    write(tmp_path, {"old/pylit/__init__.py": "__version__ = '0.0.1'", "none/pylit/__init__.py": "import absent"})

    def refusal():
        done = pylit(tmp_path, "s", "--cluster", empty.address, "--cluster-wait", "2")
        assert (done.returncode, verdicts(done.stdout)) == (2, {})
        return done.stderr

    assert f"the cluster at {empty.address} has no workers" in refusal()
    for folder, message in (
        ("old", f"it has pylit 0.0.1, and this is pylit {__version__}"),
        ("none", "cannot load pylit"),
    ):
        worker = empty.worker(PYTHONPATH=str(tmp_path / folder))
        assert message in refusal()
        worker.kill()

    empty.worker()
    with started(tmp_path, "s", "--cluster", empty.address, "--order=lexical", "-o", "r.json") as run:
        pid = running(run, tmp_path / "s/b.pid")
        empty.scheduler.kill()
        assert run.wait(SLOW) == 2
        assert run.stderr.read().startswith(f"pylit: error: lost the scheduler at {empty.address}")
    assert results(tmp_path / "r.json") == [("s :: a.t", "PASS"), ("s :: b.t", "SKIPPED")]
    wait_until(lambda: not alive(pid))


def test_a_scheduler_file_that_comes_late_is_waited_for(cluster, tmp_path):
    write(tmp_path, {"a.t": "RUN: true"})
    argv = [BIN / "pylit", "a.t", "--cluster", "late.json", "--cluster-wait", "60"]
    with subprocess.Popen(argv, cwd=tmp_path, env=environment(), stderr=subprocess.PIPE, text=True) as process:
        assert "no scheduler has written late.json" in process.stderr.readline()
        (tmp_path / "late.json").write_bytes(cluster.file.read_bytes())
        assert process.wait(60) == 0


def test_a_bad_address_and_a_missing_extra_are_errors(tmp_path):
    write(tmp_path, {"a.t": "RUN: true", ".bare/distributed.py": "raise ImportError('No module named distributed')"})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        cases = [
            (address, {}, f"cannot reach a scheduler at {address}"),
            ("", {}, "neither an address nor a file"),
            ("never.json", {}, "give it longer with --cluster-wait"),
            ("local", {"PYTHONPATH": ".bare"}, "pip install 'pylit-harness[cluster]'"),
        ]
        for where, env, message in cases:
            done = pylit(tmp_path, ".", "--cluster", where, "--cluster-wait", "1", env=env)
            assert (done.returncode, done.stdout) == (2, "")
            assert message in done.stderr


def test_a_local_cluster_listens_on_loopback_alone_and_dies_with_pylit(tmp_path):
    write(tmp_path, {"a.t": sleeper("a"), "pylit.toml": "[lane.gpu]\nresources = { GPU = 1 }"})
    env = {MARK: str(tmp_path), "DASK_DISTRIBUTED__WORKER__RESOURCES": "{'GPU': 1}"}
    with started(tmp_path, ".", "--cluster", "local", env=env) as run:
        running(run, tmp_path / "a.pid")
        sockets = [found for process in marked(tmp_path) for found in process.net_connections("inet")]
        run.kill()
    listening = [found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN]
    assert listening == ["127.0.0.1"] * 2  # the scheduler and the worker, and no dashboard
    wait_until(lambda: not marked(tmp_path))


def test_a_test_that_takes_its_host_down_costs_only_itself(tmp_path, cluster):
    files = {f"{side}{n}.t": "RUN: true" for side in "az" for n in range(10)}
    write(tmp_path, {**files, "m.t": "RUN: sh -c 'echo >> tries; kill -9 $(ps -o ppid= -p $PPID) $PPID; sleep 600'"})
    done = pylit(tmp_path, ".", *cluster.flags, "-j2", "--order=lexical", env={MARK: str(tmp_path)})
    assert verdicts(done.stdout) == dict.fromkeys(files, "PASS") | {"m.t": "UNRESOLVED"}
    assert "A worker was lost on each of 3 tries" in done.stdout
    assert (tmp_path / "tries").read_text() == "\n" * 3
    assert marked(tmp_path) == []


def test_finding_tests_survives_the_directories_that_running_tests_make_and_remove(tmp_path):
    write(tmp_path, {"a.t": "RUN: true"})
    churn = "import os\nwhile True:\n for change in os.mkdir, os.rmdir:\n  for n in range(50): change(str(n))"
    with subprocess.Popen([sys.executable, "-c", churn], cwd=tmp_path) as process:
        try:
            wait_until((tmp_path / "0").exists)
            assert all(len(Session().find([str(tmp_path)])) == 1 for _ in range(100))
        finally:
            process.kill()
