import gzip

import pytest

from ddxkit.errors import InputError
from ddxkit.files.output import open_output


def test_an_interrupted_run_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")

    def interrupted():
        with open_output(path) as stream:
            stream.write("half")
            stream.flush()
            assert path.read_text() == "old"
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_private_file_stays_private_and_gz_is_compressed(tmp_path):
    path = tmp_path / "out.jsonl.gz"
    path.touch(0o600)
    with open_output(path) as stream:
        stream.write("fièvre\n")
    assert gzip.decompress(path.read_bytes()).decode() == "fièvre\n"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("name", "message"), [("in.csv", "also the input"), ("no/out.csv", "cannot write")])
def test_refusals_come_before_any_work(tmp_path, name, message):
    (tmp_path / "in.csv").touch()
    with pytest.raises(InputError, match=message), open_output(tmp_path / name, inputs=[tmp_path / "in.csv"]):
        pytest.fail("opened")
