"""Assessments in each output format."""

from collections.abc import Sequence
from functools import partial

from ddxkit.files.output import csv_text
from ddxkit.formats import AssessmentFormat
from ddxkit.formats.layout import Layout, json_array, lines
from ddxkit.schema import DISCLAIMER, Assessment

_CSV_HEAD = "id,model,status,age,sex,urgency,differential,probabilities,do_not_miss,red_flags,present,absent,reason\n"


def layout(format_: AssessmentFormat, *, single: bool = False, on_terminal: bool = False) -> Layout[Assessment]:
    """A `single` note is written without the list that holds the cases of a file."""
    match format_:
        case "table":
            from ddxkit.formats.terminal import tables

            return Layout(partial(tables, with_ids=not single, on_terminal=on_terminal), tail=f"{DISCLAIMER}\n")
        case "fhir":
            from ddxkit.formats import fhir

            return fhir.layout(single)
        case "json":
            return (
                lines(partial(Assessment.model_dump_json, indent=2))
                if single
                else json_array(Assessment.model_dump_json)
            )
        case "jsonl":
            return lines(Assessment.model_dump_json)
        case "csv":
            return Layout(lambda assessments: csv_text(map(_cells, assessments)), _CSV_HEAD)


def _cells(each: Assessment) -> Sequence[object]:
    lists = (
        [(entry.label or entry.name) + (f" ({entry.icd10})" if entry.icd10 else "") for entry in each.differential],
        [str(entry.probability) for entry in each.differential if entry.probability is not None],
        [entry.name for entry in each.do_not_miss],
        each.red_flags,
        [finding.name for finding in each.findings if finding.status == "present"],
        [finding.name for finding in each.findings if finding.status == "absent"],
    )
    return [each.id, each.model, each.status, each.age, each.sex, each.urgency, *map("; ".join, lists), each.reason]
