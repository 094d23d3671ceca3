"""Every command gives the clean file's result for a file as people save it."""

import csv
import gzip
import io
import json
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

from ddxkit.cli import main
from ddxkit.errors import InputError
from ddxkit.training.classifier.data import Source, load_data

CASES = [
    ["id", "text", "age", "sex", "diagnosis"],
    ["007", 'Burning when I pee;\n"café" trip, no fever', 45, "F", "Cystitis"],
    ["=1+1", "Barking cough and fever", 0.5, "M", "Croup"],
]
NAMES = [["id", "text", "code"], ["007", "Ménière disease, left; active", "H81.09"], ["=1+1", "Zorbitis", "J12.9"]]
PATIENTS = [
    ["AGE", "DIFFERENTIAL_DIAGNOSIS", "SEX", "PATHOLOGY", "EVIDENCES", "SITE"],
    [45, "[['URTI', 0.4], ['Influenza', 0.6]]", "F", "URTI", "['E_91', 'E_181']", "Montréal"],
    [0.5, "[['Croup', 1.0]]", "M", "Croup", "['E_91', 'E_202']", "Laval"],
]
DIAGNOSE = "diagnose --format jsonl --input"
EVALUATE = "evaluate --format json --resamples 0 --keep-seen"
CHECKLIST = "checklist --format json --tests letter_case"
COMMANDS = {
    "diagnose": (DIAGNOSE, CASES),
    "evaluate": (EVALUATE, CASES),
    "checklist": (CHECKLIST, CASES),
    "train": ("train", CASES),
    "code": ("code --format jsonl --input", NAMES),
    "code gold": ("code --format jsonl --gold", NAMES),
    "code overrides": ("code Zorbitis --format jsonl --overrides", NAMES),
    "diagnose patients": (DIAGNOSE, PATIENTS),
    "evaluate patients": (EVALUATE, PATIENTS),
    "checklist patients": (CHECKLIST, PATIENTS),
    "train patients": ("train", PATIENTS),
    "prepare": ("prepare --overwrite --out prepared", PATIENTS),
}


def text(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return stream.getvalue()


def respelt(rows, spellings):
    return [[spellings.get(cell, cell) for cell in row] for row in rows]


def workbook(rows):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate([["Clinic export"], [], *rows]):
            sheet.write_row(number, 0, cells)
    return stream.getvalue()


def records(rows):
    def listed(name, cell):
        return json.loads(cell.replace("'", '"')) if name == "EVIDENCES" else cell

    return [{name: listed(name, cell) for name, cell in zip(rows[0], row, strict=True)} for row in rows[1:]]


def parquet(rows):
    stream = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records(rows)), stream)
    return stream.getvalue()


SAVED = {
    "byte-order mark.csv": lambda rows: "\ufeff" + text(rows),
    "crlf.csv": lambda rows: text(rows, lineterminator="\r\n"),
    "semicolons.csv": lambda rows: "sep=;\n" + text(respelt(rows, {0.5: "0,5"}), delimiter=";"),
    "tabs.txt": lambda rows: text(rows, delimiter="\t"),
    "headers.csv": lambda rows: text([[f" {name.title()} " for name in rows[0]], *rows[1:]]),
    "title.csv": lambda rows: "Clinic export, March\n\n" + text(rows),
    "empty rows.csv": lambda rows: text([*rows[:2], [], ["", " ", ""], rows[2], ["", ""]]),
    "index column.csv": lambda rows: text([[place - 1 if place else "", *row] for place, row in enumerate(rows)]),
    "from a chat.csv": lambda rows: "```csv\n" + text([*rows, ["Total"]]) + "```\n",
    "words.csv": lambda rows: text(respelt(rows, {"F": "Woman", "M": "male", 45: "45.0", 0.5: "6 months"})),
    "workbook.xlsx": workbook,
    "packed.csv.gz": lambda rows: gzip.compress(text(rows).encode()),
    "records.jsonl": lambda rows: "\ufeff" + "\r\n".join(map(json.dumps, records(rows))),
    "lists.parquet": parquet,
}


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.fixture
def ddx(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, and gives its exit status, its result and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments):
        if command == "train":
            return training_data(*arguments)
        monkeypatch.setattr(sys, "argv", ["ddx", *command.split(), *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        if command.startswith("prepare") and not stop.value.code:  # Its ids are the rows' numbers in the file.
            out = [json.loads(line) | {"id": ""} for line in Path("prepared/train.jsonl").read_bytes().splitlines()]
        return stop.value.code, out, err

    return run


def training_data(name, _option="--encoding", encoding="utf-8"):
    try:
        data = load_data(Source(Path(name), encoding=encoding), seed=0)
    except InputError as error:
        return 2, "", str(error)
    return 0, [(each.text, each.truth, each.members) for each in data.train + data.validation], ""


@pytest.mark.parametrize(("command", "rows"), COMMANDS.values(), ids=COMMANDS)
def test_every_command_takes_a_file_as_people_save_it(ddx, command, rows):
    status, clean, _ = ddx(command, saved("clean.csv", text(rows)))
    assert status == 0
    assert clean
    for name, save in SAVED.items():
        assert ddx(command, saved(name, save(rows)))[:2] == (0, clean), name
    for encoding in ("cp1252", "utf-16"):
        name = saved("excel.txt", text(rows, delimiter="\t", lineterminator="\r\n").encode(encoding))
        status, _, message = ddx(command, name)
        assert (status, "--encoding" in message) == (2, True)
        assert ddx(command, name, "--encoding", encoding)[:2] == (0, clean)
    status, _, message = ddx(command, saved("other.csv", "Case No;Story\n1;cough\n"))
    assert (status, "its columns are: Case No, Story" in message) == (2, True)


def test_the_values_read(ddx):
    _, out, _ = ddx(DIAGNOSE, saved("a.csv", SAVED["words.csv"](CASES)))
    people = [(each["id"], each["age"], each["sex"]) for each in map(json.loads, out.splitlines())]
    assert people == [("007", 45, "F"), ("=1+1", 0.5, "M")]
    _, out, _ = ddx(COMMANDS["code overrides"][0], saved("a.xlsx", workbook(NAMES)))
    assert json.loads(out)["code"] == "J12.9"


@pytest.mark.parametrize("command", [EVALUATE, CHECKLIST])
@pytest.mark.parametrize(
    "rows",
    [
        [
            [*row, *more]
            for row, more in zip(
                CASES, [["differential", "accepted_codes"], ["Cystitis; Gout", "N"], ["Croup", "J"]], strict=True
            )
        ],
        PATIENTS,
    ],
    ids=["cases", "patients"],
)
def test_columns_are_chosen_by_option(ddx, command, rows):
    options = {"pathology": "diagnosis", "differential_diagnosis": "differential", "accepted_codes": "code"}
    chosen = [name for name in rows[0] if name not in ("EVIDENCES", "SITE")]
    renamed = saved("renamed.csv", text(respelt(rows, {name: f" Patient {name.upper()} " for name in chosen})))
    arguments = [f"--{options.get(name, name)}-column=patient {name}" for name in map(str.lower, chosen)]
    assert ddx(command, renamed, *arguments)[:2] == (0, ddx(command, saved("clean.csv", text(rows)))[1])
    for option in (argument.partition("=")[0] for argument in arguments):
        status, _, message = ddx(command, renamed, *arguments, option, "absent")
        assert (status, "Patient AGE" in message, option in message) == (2, True, True)


@pytest.mark.parametrize("output", ["out.csv", "out.csv.gz", "out.json", "out.jsonl"])
def test_ids_stay_text_all_the_way_to_a_score(ddx, output):
    assert ddx("diagnose --input", saved("a.xlsx", workbook(CASES)), "--output", output)[0] == 0
    gold = saved("gold.csv", text([CASES[0], *CASES[:0:-1], ["7", "", "", "", "Croup"]]))
    system = json.loads(ddx("score --format json --resamples 0", gold, output)[1])["systems"][0]
    assert (system["n"], system["answered"]) == (3, pytest.approx(2 / 3))


def test_no_csv_that_we_write_holds_a_formula(ddx):
    answers = saved("answers.csv", "id,system,differential\n007,=A1,Croup\n")
    cases, names = saved("cases.csv", text(CASES)), saved("names.csv", text([*NAMES, ["x", "=B2", ""]]))
    for arguments, guarded in [
        (("diagnose --input", cases), {"'=1+1"}),
        (("code --input", names), {"'=1+1", "'=B2"}),
        (("score", cases, answers), {"'=A1"}),
    ]:
        cells = {cell for row in csv.reader(io.StringIO(ddx(*arguments, "--format", "csv")[1])) for cell in row}
        assert {cell for cell in cells if cell.lstrip("'").startswith("=")} == guarded


def test_conditions_saved_on_windows(ddx):
    block = "[Fièvre des métaux]\r\nICD10: T56.891A\r\nPrevalence: 900\r\nUrgency: routine\r\nFindings: fumes\xa099\r\n"
    command = ("diagnose --format json", "He breathed in fumes and has a fever", "--conditions")
    assert "Fièvre des métaux" in ddx(*command, saved("a.txt", "\ufeff" + block))[1]
    status, _, message = ddx(*command, saved("b.txt", block.encode("cp1252")))
    assert (status, "save it as UTF-8" in message) == (2, True)
