"""`/v1/code` and `/v1/score`."""

import re
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, Form, Response, UploadFile
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from ddxkit.errors import InputError
from ddxkit.icd.coder import MAX_NAME_CHARACTERS
from ddxkit.icd.coding import Coding
from ddxkit.scoring import api
from ddxkit.scoring.results import Leaderboard
from ddxkit.server import limits
from ddxkit.server.diagnosing import STRICT
from ddxkit.server.problems import Refusal, documented
from ddxkit.server.service import BODY_PROBLEMS, Served, json_router

_TAG = "Coding and scoring"
router = json_router(_TAG)
upload_router = APIRouter(tags=[_TAG], responses=documented(*BODY_PROBLEMS))

# Never text or a list of texts, which the scorer would open as paths.
Records = list[dict[str, Any] | list[Any]] | dict[str, Any]
_ENDINGS = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx")


class Terms(BaseModel):
    model_config = STRICT

    terms: list[Annotated[str, Field(max_length=MAX_NAME_CHARACTERS)]] = Field(
        max_length=limits.TERMS, examples=[["heart attack", "URTI"]]
    )


class Answers(BaseModel):
    """The arguments of `ddxkit.score`, with records in place of files."""

    model_config = STRICT

    gold: Records = Field(
        description="Records with a case file's columns, one list of names or codes a case, or such lists by id.",
        examples=[[{"id": "a", "diagnosis": "pneumonia"}]],
    )
    predictions: Records = Field(
        description="As for the gold; or assessments; or any of these by the system's name.",
        examples=[[{"id": "a", "differential": ["acute bronchitis", "J18.9"]}]],
    )
    top: int | None = Field(default=None, ge=1, le=1000)
    gold_top: int | None = Field(default=None, ge=1, le=1000)
    depth: int | None = Field(default=None, ge=1, le=7)
    match: Literal["category", "code"] = "category"
    resamples: int = Field(default=1000, ge=0, le=2000)
    by: str | None = Field(default=None, max_length=limits.ID_CHARACTERS)


@router.post("/v1/code")
def code(body: Terms, service: Served) -> list[Coding]:
    """The ICD-10-CM code of each diagnosis name, in order."""
    return service.coder.code(body.terms)


@router.post("/v1/score")
def score(body: Answers, service: Served) -> Leaderboard:
    """Rank systems' differentials by hierarchical F1 and top-k accuracy."""
    return api.score(**dict(body), coder=service.coder)


@upload_router.post(
    "/v1/score/report", response_class=Response, responses={200: {"content": {"text/html": {"schema": {}}}}}
)
def score_files(
    gold: UploadFile,
    predictions: Annotated[list[UploadFile], File(min_length=1, max_length=limits.PREDICTION_FILES)],
    service: Served,
    top: Annotated[int | None, Form(ge=1, le=1000)] = None,
    encoding: Annotated[Literal["utf-8", "cp1252", "utf-16"], Form()] = "utf-8",
) -> Response:
    """The HTML report on uploaded files. They lie in a private temporary folder until the answer is sent."""
    with TemporaryDirectory(prefix="ddxkit") as folder:
        root, report = Path(folder), Path(folder, "report.html")
        gold_path = _saved(gold, root / "gold", "gold")
        paths = [_saved(upload, root / str(place), "predictions") for place, upload in enumerate(predictions, 1)]
        # Messages name a file by its path, of which the user knows only the last part.
        own_folders = re.compile(re.escape(folder) + r"[/\\]\w+[/\\]")
        try:
            api.score(gold_path, paths, top=top, encoding=encoding, coder=service.coder, report=report)
        except InputError as error:
            raise Refusal(422, own_folders.sub("", str(error))) from None
        return HTMLResponse(
            own_folders.sub("", report.read_text(encoding="utf-8")),
            headers={"Content-Disposition": 'attachment; filename="report.html"'},
        )


def _saved(upload: UploadFile, folder: Path, field: str) -> Path:
    """The file keeps its name, which names a system, less anything that could lead out of the folder."""
    path = folder / re.sub(r"[^\w .()+-]", "_", upload.filename or "")[-60:].lstrip(".")
    if path.suffix.lower() not in _ENDINGS:
        raise Refusal(422, f"the file's name must end in {', '.join(_ENDINGS)}; `ddx score` reads more", field)
    folder.mkdir()
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as workbook:
        if sum(member.file_size for member in workbook.infolist()) > limits.UNPACKED_BYTES:
            raise Refusal(413, f"unpacks to over {limits.UNPACKED_BYTES // limits.MEGABYTE} MB: use `ddx score`", field)
    return path
