"""An assessment as a FHIR R4 Bundle. Findings are named in text alone: they have no SNOMED CT codes."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from ddxkit import __version__
from ddxkit.formats.layout import Layout, json_array, lines
from ddxkit.schema import DISCLAIMER, Assessment, Diagnosis, Finding

Resource = dict[str, Any]

ICD_10_CM = "http://hl7.org/fhir/sid/icd-10-cm"
_HL7 = "http://terminology.hl7.org/CodeSystem/"
_GENDERS = {"F": "female", "M": "male", None: "unknown"}


def bundle(assessment: Assessment) -> Resource:
    """A collection that ends with the ClinicalImpression. A failed case holds only an OperationOutcome."""
    entries = _Entries()
    if assessment.status == "error":
        entries.add(
            "OperationOutcome", issue=[{"severity": "error", "code": "invalid", "diagnostics": assessment.reason}]
        )
    else:
        _add_impression(assessment, entries)
    identifier = {"value": assessment.id.strip()}
    whole: Resource = _without_empties(_collection(identifier=identifier, timestamp=entries.now, entry=entries.all))
    return whole


def bundle_of_bundles(assessments: Iterable[Assessment]) -> Resource:
    entries = [_entry(bundle(assessment)) for assessment in assessments]
    return _collection(entry=entries) if entries else _collection()


def layout(single: bool) -> Layout[Assessment]:
    """One case's Bundle, or a Bundle of each case's."""
    if single:
        return lines(lambda assessment: json.dumps(bundle(assessment), indent=2, ensure_ascii=False))
    opening = json.dumps(_collection(entry=[])).removesuffix("]}")
    return json_array(lambda assessment: json.dumps(_entry(bundle(assessment)), ensure_ascii=False), opening, "]}")


class _Entries:
    def __init__(self) -> None:
        self.all: list[Resource] = []
        self.now = datetime.now(UTC).isoformat(timespec="seconds")

    def add(self, kind: str, **fields: object) -> Resource:
        """Gives a reference to the new resource."""
        self.all.append(_entry({"resourceType": kind, **fields}))
        return {"reference": self.all[-1]["fullUrl"]}


def _add_impression(assessment: Assessment, entries: _Entries) -> None:
    patient = entries.add("Patient", gender=_GENDERS[assessment.sex])
    observed = [
        (finding, entries.add("Observation", status="preliminary", subject=patient, **_observation(finding)))
        for finding in assessment.findings
    ]
    items = [reference for _, reference in observed]
    if assessment.age is not None:
        years = {"value": assessment.age, "unit": "years", "system": "http://unitsofmeasure.org", "code": "a"}
        code = _concept("http://loinc.org", "30525-0", "Age")
        items.append(entries.add("Observation", status="preliminary", subject=patient, code=code, valueQuantity=years))
    candidates = [*assessment.differential, *assessment.do_not_miss]
    findings = []
    for rank, diagnosis in enumerate(candidates, 1):
        condition = entries.add(
            "Condition",
            verificationStatus=_concept(_HL7 + "condition-ver-status", "differential"),
            code=_diagnosis_code(diagnosis),
            subject=patient,
            evidence=[{"detail": [each]} for finding, each in observed if finding.id in diagnosis.supporting],
        )
        place = f"Rank {rank}" if rank <= len(assessment.differential) else "Do not miss"
        findings.append({"itemReference": condition, "basis": _basis(place, diagnosis, assessment.findings)})
    predictions = [
        {"outcome": _diagnosis_code(each), "probabilityDecimal": each.probability}
        for each in candidates
        if each.probability is not None
    ]
    method = f"ddxkit {__version__}, model {assessment.model}"
    risk = {"status": "preliminary", "subject": patient, "method": {"text": method}, "prediction": predictions}
    notes = [
        DISCLAIMER,
        *(f"Red flag: {flag}" for flag in assessment.red_flags),
        *(f"Ask next: {question.text}" for question in assessment.questions),
    ]
    entries.add(
        "ClinicalImpression",
        status="completed",
        statusReason={"text": assessment.reason},
        description=f"Differential diagnosis by {method}",
        subject=patient,
        date=entries.now,
        investigation=[{"code": {"text": "Findings"}, "item": items}] if items else [],
        summary=f"Status: {assessment.status}. Urgency: {(assessment.urgency or 'not known').replace('_', ' ')}.",
        finding=findings,
        supportingInfo=[entries.add("RiskAssessment", **risk)] if predictions else [],
        note=[{"text": text} for text in notes],
    )


def _observation(finding: Finding) -> Resource:
    code = {"text": finding.name or finding.id}
    if finding.status == "uncertain":
        return {"code": code, "dataAbsentReason": _concept(_HL7 + "data-absent-reason", "unknown")}
    return {"code": code, "valueBoolean": finding.status == "present"}


def _basis(place: str, diagnosis: Diagnosis, findings: list[Finding]) -> str:
    def named(ids: list[str]) -> str:
        return ", ".join(f"{finding.name} ({finding.status})" for finding in findings if finding.id in ids)

    parts = {
        "Urgency": (diagnosis.urgency or "").replace("_", " "),
        "For": named(diagnosis.supporting),
        "Against": named(diagnosis.against),
    }
    return " ".join([f"{place}.", *(f"{title}: {text}." for title, text in parts.items() if text)])


def _diagnosis_code(diagnosis: Diagnosis) -> Resource:
    return _concept(ICD_10_CM, diagnosis.icd10, diagnosis.name)


def _concept(system: str, code: str | None, text: str | None = None) -> Resource:
    return {"coding": [{"system": system, "code": code}] if code else [], "text": text}


def _collection(**fields: object) -> Resource:
    return {"resourceType": "Bundle", "type": "collection", **fields}


def _entry(resource: Resource) -> Resource:
    return {"fullUrl": uuid4().urn, "resource": resource}


def _without_empties(value: Any) -> Any:
    """FHIR's JSON allows no null, and no empty text, list or object."""
    if isinstance(value, list):
        return [_without_empties(item) for item in value]
    if isinstance(value, dict):
        fields = {key: _without_empties(item) for key, item in value.items()}
        return {key: item for key, item in fields.items() if item not in (None, "", [], {})}
    return value
