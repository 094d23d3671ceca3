"""Writes assessments as they come."""

from collections.abc import Iterable
from typing import TextIO

from ddxkit.files.output import CsvWriter
from ddxkit.schema import Assessment

_CSV_COLUMNS = (
    "id",
    "model",
    "status",
    "age",
    "sex",
    "urgency",
    "differential",
    "probabilities",
    "do_not_miss",
    "red_flags",
    "present",
    "absent",
    "reason",
)


def write_jsonl(assessments: Iterable[Assessment], stream: TextIO) -> None:
    for assessment in assessments:
        stream.write(assessment.model_dump_json() + "\n")


def write_json_array(assessments: Iterable[Assessment], stream: TextIO) -> None:
    stream.write("[")
    for place, assessment in enumerate(assessments):
        stream.write(("," if place else "") + "\n" + assessment.model_dump_json())
    stream.write("\n]\n")


def write_csv(assessments: Iterable[Assessment], stream: TextIO) -> None:
    writer = CsvWriter(stream, _CSV_COLUMNS)
    for each in assessments:
        lists = (
            [(entry.label or entry.name) + (f" ({entry.icd10})" if entry.icd10 else "") for entry in each.differential],
            [str(entry.probability) for entry in each.differential if entry.probability is not None],
            [entry.name for entry in each.do_not_miss],
            each.red_flags,
            [finding.name for finding in each.findings if finding.status == "present"],
            [finding.name for finding in each.findings if finding.status == "absent"],
        )
        writer.write(
            [each.id, each.model, each.status, each.age, each.sex, each.urgency, *map("; ".join, lists), each.reason]
        )
