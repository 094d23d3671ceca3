import gzip
import json
import re
import signal
import time

import pytest

from ddxkit.errors import InputError
from ddxkit.files import resuming
from ddxkit.files.resuming import identify, open_resumable


def stop_after_a_checkpoint(process, output, how):
    while not output.with_name(f".{output.name}.checkpoint").exists():
        assert process.poll() is None, "the run ended before its first checkpoint"
        time.sleep(0.01)
    process.send_signal(how)
    return process.communicate()[1]


@pytest.mark.parametrize(("name", "how"), [("out.json.gz", signal.SIGKILL), ("out.json", signal.SIGINT)])
def test_a_stopped_run_goes_on_and_gives_what_an_unbroken_one_does(ddx, start, write_folder, tmp_path, name, how):
    ids = write_folder(tmp_path / "cases", 6000)
    command = ("diagnose", "--input", tmp_path / "cases", "--output", tmp_path / name)
    (tmp_path / name).write_text("earlier")
    said = stop_after_a_checkpoint(start(*command), tmp_path / name, how)
    assert ("goes on from there" in said) == (how == signal.SIGINT)
    assert (tmp_path / name).read_text() == "earlier"
    with (tmp_path / f".{name}.partial").open("ab") as file:
        file.write(b'{"id": "cut sh')

    result = ddx(*command)
    assert 0 < int(re.search(r"resuming after ([\d,]+) rows, 1 of them bad", result.stderr)[1].replace(",", "")) < 6000
    assert result.returncode == 1
    with (gzip.open if name.endswith(".gz") else open)(tmp_path / name, "rt", encoding="utf-8") as file:
        text = file.read()
    assert [each["id"] for each in json.loads(text)] == ids
    assert text == ddx(*command[:3], "--format", "json").stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cases", name]


def test_a_run_stopped_before_its_first_checkpoint_leaves_only_the_old_output(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("earlier")

    def interrupt():
        with open_resumable(path, "run", print) as file:
            file.write("one")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupt()
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"out.txt": "earlier"}


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    monkeypatch.setattr(resuming, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    path = tmp_path / "out.txt"
    path.write_text("earlier")

    def fill_the_disk():
        with open_resumable(path, "run", print) as file:
            file.write("one")
            file.mark(1, 0, "]")
            file.write("two")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        fill_the_disk()
    assert path.read_text() == "earlier"
    return path


@pytest.mark.parametrize(
    ("identity", "damaged", "kept"),
    [("run", None, "one"), ("another run", None, ""), ("run", "partial", ""), ("run", "checkpoint", "")],
)
def test_only_the_same_run_s_whole_rows_are_kept(interrupted, identity, damaged, kept):
    if damaged:
        interrupted.with_name(f".out.txt.{damaged}").write_text("o")
    said = []
    with open_resumable(interrupted, identity, said.append) as file:
        file.write("more")
    assert interrupted.read_text() == kept + "more"
    assert ("resuming" if kept else "starting over") in said[0]


def test_a_mistyped_command_costs_an_unfinished_run_nothing(interrupted):
    with pytest.raises(InputError, match="no such column"), open_resumable(interrupted, "mistyped", print):
        raise InputError("no such column")
    interrupted.chmod(0o440)
    with open_resumable(interrupted, "run", print) as file:
        file.write("more")
    assert (interrupted.read_text(), interrupted.stat().st_mode & 0o777) == ("onemore", 0o440)


def test_a_second_run_cannot_write_the_same_file(tmp_path):
    with open_resumable(tmp_path / "out", "run", print) as file:
        file.write("first")
        with pytest.raises(InputError, match="another run"), open_resumable(tmp_path / "out", "run", print):
            pass
    assert (tmp_path / "out").read_text() == "first"


def test_the_identity_follows_the_settings_and_the_contents(tmp_path):
    (path := tmp_path / "weights").write_text("one")
    before = identify("top=3", [tmp_path])
    path.write_text("one")
    assert before == identify("top=3", [tmp_path]) != identify("top=4", [tmp_path])
    path.write_text("two")
    assert before != identify("top=3", [tmp_path])
