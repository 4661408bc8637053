"""Signals, full disks, rival processes and outputs that are inputs lose nothing, and leave nothing behind."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from conftest import COMMAND, ROOT, run

TOKENIZER = "--tokenizer vocab.txt --lowercase"
TABLE = "".join(f"{row * 7919 % 10007},{'NSW'[row % 3]}\n" for row in range(5000))
READERS = ["pour -", "fit -", f"tokenize - {TOKENIZER}", f"bert - {TOKENIZER}"]
WRITERS = [
    "pour in.csv -o {}",
    "pour in.csv --fit table -o {}",
    "fit in.csv -o {}",
    f"tokenize in.csv {TOKENIZER} -o {{}}",
    f"bert in.csv {TOKENIZER} -o {{}}",
    "run standardise.json table/numbers.npy -o {}",
    "pump table -o {}",
    "pump text -o {}",
    "decode table --numbers table/numbers.npy -o {}",
    "inspect table --html {}",
    *[f"convert table {{}} --to {name}" for name in ["npz", "safetensors", "tfrecord", "parquet"]],
]


@pytest.fixture(autouse=True)
def inputs(in_a_scratch_folder):
    for name in ["vocab.txt", "standardise.json"]:
        shutil.copy(ROOT / "examples" / name, name)
    Path("in.csv").write_text("n,side\n" + TABLE)
    run("pour", "in.csv", "-o", "table")
    run("tokenize", "in.csv", *TOKENIZER.split(), "-o", "text")


def everything():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def visible():
    return {path: content for path, content in everything().items() if not path.startswith(".pourback-")}


def attempt(command, **options):
    return subprocess.run(
        [COMMAND, *command.split()], stderr=subprocess.PIPE, text=True, timeout=60, **options
    )


def stalled(command):
    """A process that has begun its output, and waits for the rest of its input."""
    staged = len(list(Path().glob(".pourback-*")))
    process = subprocess.Popen(
        [COMMAND, *command.split()],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A job in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    for _ in range(1000):
        process.stdin.write(TABLE.encode())
        process.stdin.flush()
        if len(list(Path().glob(".pourback-*"))) > staged:
            return process
    process.kill()
    pytest.fail("it has begun no output")


def interrupt(command, number):
    with stalled(command) as process:
        process.send_signal(number)
        assert process.wait(60) in (-number, 128 + number)


@pytest.mark.parametrize("command", READERS)
def test_a_killed_command_spares_the_old_output_and_hinders_no_other(command):
    assert attempt(f"{command} -o old", input="a\n2\n").returncode == 0
    before = visible()
    for output in ["new", "old --force"]:
        interrupt(f"{command} -o {output}", signal.SIGKILL)
        assert visible() == before
    assert attempt(f"{command} -o new", input=TABLE).returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_that_can_be_caught_leaves_nothing(number):
    before = everything()
    for command in READERS:
        interrupt(f"{command} -o new", number)
        assert everything() == before


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_is_one_error_and_changes_nothing(command):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    run(*command.format("old").split())
    before = everything()
    for output in ["new", "old --force"]:
        done = attempt(command.format(output), preexec_fn=fill_the_disk)
        assert done.returncode == 1 and everything() == before
        assert done.stderr.startswith("error: ") and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "command", [c for c in WRITERS if c.startswith(("fit", "pump", "decode", "convert"))]
)
def test_a_reader_that_leaves_is_no_error(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = attempt(command.format("-") + " --quiet", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(("flag", "status", "last_row"), [("", 1, "1,N\n"), ("--force", 0, "2,S\n")])
def test_of_two_pours_into_one_folder_the_later_needs_force(flag, status, last_row):
    first, second = stalled(f"pour - -o new {flag}"), stalled(f"pour - -o new {flag}")
    first.communicate(b"1,N\n")
    second.communicate(b"2,S\n")
    assert (first.returncode, second.returncode) == (0, status)
    assert run("pump", "new", "-o", "-").stdout.endswith(TABLE + last_row)
    assert everything() == visible()


@pytest.mark.parametrize("command", ["pour", f"tokenize {TOKENIZER}"])
def test_a_file_that_changes_while_it_is_read_gives_no_mixture(command):
    text = b"a,b\n00000000,N\n" + b"12345678,S\n" * 1_000_000 + b"00000000,N\n"
    Path("in.csv").write_bytes(text)
    process = subprocess.Popen([COMMAND, *command.split(), "in.csv", "-o", "new"], stderr=subprocess.PIPE)
    with open("in.csv", "r+b") as file:
        version = 0
        while process.poll() is None:
            version += 1
            for at in [4, len(text) - 11]:
                os.pwrite(file.fileno(), b"%08d" % version, at)
            time.sleep(0.001)
    message = process.communicate()[1]
    if process.returncode == 0:
        back = run("pump", "new", "-o", "-").stdout
        assert int(back[4:12]) - int(back[-11:-3]) in (0, 1)
    else:
        assert process.returncode == 1 and b"in.csv" in message and not Path("new").exists()


@pytest.mark.parametrize(
    "command",
    [
        "fit in.csv -o link.csv",
        "fit link.csv -o in.csv",
        "fit - -o in.csv",
        f"fit in.csv {TOKENIZER} -o vocab.txt",
        f"tokenize in.csv {TOKENIZER} -o link.csv",
        "run standardise.json table/numbers.npy -o link",
        "pump table -o link/residual.bin",
        "pump text -o text/vocabulary.bin",
        "inspect table --html link/fit.json",
        "convert table link/missing.npy --only numbers",
        "convert text text/ids.npy --only row_splits",
        "decode table/fit.json --numbers table/numbers.npy -o table/missing.npy",
        "decode table --numbers table/numbers.npy --rows all --marks table/missing.npy -o new",
        "decode table --numbers table/numbers.npy --rows all --marks link.csv -o in.csv",
        "decode table --numbers table/numbers.npy --rows all --marks table/../new -o new",
        "decode text --ids text/ids.npy -o text/row_splits.npy",
    ],
)
def test_force_replaces_no_input_and_no_other_output(command):
    Path("link.csv").symlink_to("in.csv")
    Path("link").symlink_to("table")
    before = everything()
    with open("in.csv") as source:
        assert attempt(f"{command} --force", stdin=source).returncode in (1, 2)
    assert everything() == before


@pytest.mark.parametrize("name", ["target.npy", "test_rows.npy"])
def test_force_spares_a_file_that_only_has_the_name_of_a_tensor(name):
    np.save(f"table/{name}", np.arange(3))
    before = everything()
    assert name in run("pour", "in.csv", "-o", "table", "--force", status=1).stderr
    assert everything() == before
