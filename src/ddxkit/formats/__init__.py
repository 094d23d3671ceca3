"""Assessments as people and programs read them."""

from typing import Literal

AssessmentFormat = Literal["table", "json", "jsonl", "csv", "fhir"]
CodingFormat = Literal["table", "jsonl", "json", "csv"]
