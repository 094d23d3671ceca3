"""Input past each stated limit is refused, and input at the limit works, in a process with little memory and time."""

import csv
import json
import os
import re
import socket
import subprocess
import sys

import httpx
import pytest
import xlsxwriter

from ddxkit.files.differentials import MAX_LIST_CHARACTERS, MAX_LIST_LENGTH, parse_differential
from ddxkit.icd.coder import MAX_NAME_CHARACTERS
from ddxkit.schema import MAX_NOTE_CHARACTERS
from ddxkit.server import limits

pytest.importorskip("resource")

CAPS = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
"""
DDX = "from ddxkit.cli import main; main()"
# Each thread reserves memory, so on a large machine idle ones alone could pass the cap.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "DDX_TOKEN"} | {
    "OPENBLAS_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
}
ENDING = " I am coughing up blood."
LONGEST_NOTE = ("The bus was late again and the room was full. " * 5000)[: MAX_NOTE_CHARACTERS - len(ENDING) - 1]
LONGEST_NOTE += "." + ENDING
NOTE_LIMIT = f"{MAX_NOTE_CHARACTERS:,}"
LIST_REFUSAL = f"the list has {MAX_LIST_LENGTH + 1:,} diagnoses; the limit is {MAX_LIST_LENGTH:,}"


def command(code, *arguments):
    return [sys.executable, "-c", CAPS + code, *map(str, arguments)]


def capped(code, *arguments, **options):
    result = subprocess.run(command(code, *arguments), capture_output=True, text=True, env=ENVIRONMENT, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def assert_refused(result, message):
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert message in line
    assert len(line) < 400


def is_read_to_its_end(assessment):
    return any(f["id"] == "coughing_blood" and f["end"] > MAX_NOTE_CHARACTERS - 5 for f in assessment["findings"])


def write_table(path, rows):
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    else:
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.xls_strmax = sys.maxsize  # Excel stops at 32,767 characters; other programs do not.
            for number, cells in enumerate([rows[0], *(row.values() for row in rows)]):
                sheet.write_row(number, 0, list(cells))
    return path


def test_the_caps_hold():
    assert "MemoryError" in subprocess.run(command("bytearray(3 << 30)"), capture_output=True, text=True).stderr


def test_a_note_as_an_argument():
    # Linux passes no argument this long to a new process, so the child sets its own.
    code = f"sys.argv[1:] = ['diagnose', sys.stdin.read(), '--format', 'json']; {DDX}"
    assert is_read_to_its_end(json.loads(capped(code, input=LONGEST_NOTE).stdout))
    assert_refused(capped(code, input=LONGEST_NOTE + "."), NOTE_LIMIT)


def test_a_note_on_standard_input():
    assert is_read_to_its_end(json.loads(capped(DDX, "diagnose", "--format", "json", input=LONGEST_NOTE).stdout))
    assert_refused(capped(DDX, "diagnose", input=LONGEST_NOTE + "."), NOTE_LIMIT)


@pytest.mark.parametrize("piece", ["cough\n", "cough "], ids=["lines", "one line"])
def test_standard_input_that_never_ends(piece):
    code = f"import sys\nwhile True: sys.stdout.write({piece!r} * 10_000)"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as writer:
        assert_refused(capped(DDX, "diagnose", stdin=writer.stdout), "characters")


@pytest.mark.parametrize("ending", [".csv", ".jsonl", ".xlsx"])
def test_a_long_note_in_a_file_costs_only_its_row(tmp_path, ending):
    texts = [LONGEST_NOTE + ".", LONGEST_NOTE, "cough " * 300_000, "cough and fever"]
    path = write_table(tmp_path / f"cases{ending}", [{"id": str(n), "text": text} for n, text in enumerate(texts)])
    result = capped(DDX, "diagnose", "--input", path, "--format", "jsonl")
    over, longest, far_over, short = map(json.loads, result.stdout.splitlines())
    assert result.returncode == 1
    for refused in (over, far_over):
        assert refused["status"] == "error"
        assert NOTE_LIMIT in refused["reason"]
        assert refused["reason"] in result.stderr
    assert is_read_to_its_end(longest)
    assert short["differential"]


def test_notes_and_lists_in_python():
    code = f"""
import ddxkit
def refusal(function, *arguments):
    try:
        function(*arguments)
    except ddxkit.InputError as error:
        print(error)
note, names = sys.stdin.read(), ["J18.9"] * {MAX_LIST_LENGTH}
print(ddxkit.diagnose(note).model_dump_json())
print(ddxkit.score([names], [names]).systems[0].hdf1)
refusal(ddxkit.diagnose, note + ".")
refusal(ddxkit.diagnose, note * 1000)
refusal(ddxkit.score, [names], [names + ["I10"]])
refusal(ddxkit.score, [names + ["I10"]], [names])
refusal(ddxkit.score, [names], [names * 20_000])
"""
    assessment, hdf1, over, far_over, answer, gold, huge = capped(code, input=LONGEST_NOTE).stdout.splitlines()
    assert is_read_to_its_end(json.loads(assessment))
    assert float(hdf1) == 1
    assert all(NOTE_LIMIT in refusal for refusal in (over, far_over))
    assert all(LIST_REFUSAL in refusal for refusal in (answer, gold))
    assert "20,000,000 diagnoses" in huge


@pytest.mark.parametrize(("ending", "written"), [(".jsonl", list), (".csv", "; ".join), (".csv", repr)])
def test_a_long_list_in_a_file_costs_only_its_row(tmp_path, ending, written):
    lists = [["J18.9"] * count for count in (MAX_LIST_LENGTH, MAX_LIST_LENGTH + 1, 200_000, 1)]
    gold = write_table(tmp_path / "gold.csv", [{"id": n, "diagnosis": "J18.9"} for n in range(4)])
    rows = [{"id": n, "differential": written(names)} for n, names in enumerate(lists)]
    result = capped(DDX, "score", gold, write_table(tmp_path / f"answers{ending}", rows), "--format", "json")
    assert result.returncode == 1
    assert LIST_REFUSAL in result.stderr
    assert ("200,000 diagnoses" if written is list else f"over {MAX_LIST_CHARACTERS:,} characters") in result.stderr
    assert json.loads(result.stdout)["systems"][0]["top1"] == 0.5


def test_a_long_name_is_left_uncoded(tmp_path):
    path = tmp_path / "names.txt"
    longest = "asthma".join(["", " " * (MAX_NAME_CHARACTERS - 12), ""])
    path.write_text(f"{longest}\n{longest}.\n{'asthma ' * 1_000_000}\n")
    coded, *refused = map(json.loads, capped(DDX, "code", "--input", path, "--format", "jsonl").stdout.splitlines())
    assert coded["code"].startswith("J45")
    assert [(r["code"], f"over {MAX_NAME_CHARACTERS:,} characters" in r["reason"]) for r in refused] == [
        (None, True)
    ] * 2


@pytest.fixture(scope="module")
def client():
    arguments = command(DDX, "serve", "--port", "0", "--model", "general")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(arguments, env=ENVIRONMENT, **pipes) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            headers = {"Content-Type": "application/json"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120) as client:
                yield client
        finally:
            server.terminate()


REQUESTS = {
    "/v1/diagnose": {"text": "cough"},
    "/v1/code": {"terms": ["asthma"]},
    "/v1/score": {"gold": [["J18.9"]], "predictions": [["J18.9"]]},
}


@pytest.mark.parametrize("path", REQUESTS)
@pytest.mark.parametrize("sent", [bytes, lambda body: iter([body])], ids=["with a length", "in chunks"])
def test_the_size_of_a_request(client, path, sent):
    most = next(lane.body_bytes for lane in limits.LANES if path.startswith(lane.prefix))
    largest = json.dumps(REQUESTS[path]).encode().ljust(most)
    refusal = client.post(path, content=sent(largest + b" "))
    assert (refusal.status_code, refusal.json()["detail"]) == (413, f"body: over the limit of {most // 10**6} MB")
    assert client.post(path, content=sent(largest)).status_code == 200


@pytest.mark.parametrize(
    "framing",
    ["Content-Length: 100000000000\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\nffffffffff\r\n" + " " * 2_000_001],
    ids=["with a length", "in chunks"],
)
def test_a_huge_request_is_refused_before_it_has_been_sent(client, framing):
    url = client.base_url
    head = f"POST /v1/diagnose HTTP/1.1\r\nHost: {url.host}:{url.port}\r\nContent-Type: application/json\r\n"
    with socket.create_connection((url.host, url.port), timeout=120) as connection, connection.makefile("rb") as answer:
        connection.sendall((head + framing).encode())
        assert answer.readline().split()[1] == b"413"


def test_the_longest_note_fits_in_a_request_in_any_script(client):
    assert is_read_to_its_end(client.post("/v1/diagnose", json={"text": LONGEST_NOTE}).json())
    assert client.post("/v1/diagnose", json={"text": LONGEST_NOTE + "."}).status_code == 413
    escaped = json.dumps({"text": "痛" * MAX_NOTE_CHARACTERS})  # Six bytes a character.
    assert client.post("/v1/diagnose", content=escaped).status_code == 200


def test_the_limits_are_ten_times_real_use(shared_data):
    def rows(pattern):
        return [json.loads(line) for path in shared_data.glob(pattern) for line in path.read_bytes().splitlines()]

    answers = [parse_differential(row["differential"]) for row in rows("differentials/avey_systems.jsonl")]
    assert 10 * max(len(row["text"]) for row in rows("vignettes/*.jsonl")) < MAX_NOTE_CHARACTERS
    assert 10 * max(map(len, answers)) < MAX_LIST_LENGTH
    assert 10 * max(len(row["text"]) for row in rows("icd/gold_*.jsonl")) < MAX_NAME_CHARACTERS
