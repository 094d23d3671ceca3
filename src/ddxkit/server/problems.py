"""Refusals. They name the field, and never repeat its value."""

import re
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from ddxkit.errors import InputError

_MEANINGS = {
    400: "The Host header is foreign, or the body cannot be parsed.",
    401: "The token is missing or wrong.",
    403: "The origin is foreign.",
    408: "The body came too slowly.",
    412: "The prefetch lacks the patient or a readable note.",
    413: "A size limit is passed.",
    415: "The body is not sent as application/json.",
    422: "A field is not valid.",
    502: "The LLM's server failed.",
    503: "The server is busy: retry after the seconds in Retry-After.",
}
_FIELD_NAME = re.compile(r"\w{1,30}", re.ASCII)


class Problem(BaseModel):
    """Why a request was refused. `field` is a path such as `cases.2.age`, or null if no one field is at fault."""

    detail: str
    field: str | None


class Refusal(HTTPException):
    def __init__(self, status: int, detail: str, field: str | None = None) -> None:
        headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(status)
        super().__init__(status, f"{field}: {detail}" if field else detail, headers)
        self.field = field


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}


def response_to(error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        # Of a union's alternatives, the one that got furthest is the one that was meant.
        error = _invalid(max(error.errors(), key=lambda fault: len(fault["loc"])))
    if not isinstance(error, HTTPException):
        error = Refusal(422, str(error))
    problem = Problem(detail=error.detail, field=getattr(error, "field", None))
    return JSONResponse(problem.model_dump(), error.status_code, error.headers)


def handle_refusals(app: FastAPI) -> None:
    async def handler(_: Request, error: Exception) -> JSONResponse:
        return response_to(error)

    for kind in (HTTPException, RequestValidationError, InputError):
        app.add_exception_handler(kind, handler)


def _invalid(fault: Mapping[str, Any]) -> Refusal:
    # Bracketed parts name a union's alternative. An unknown key may be a note that was put in the wrong place.
    parts = [str(part) for part in fault["loc"][1:] if not str(part).endswith("]")]
    field = ".".join(part if _FIELD_NAME.fullmatch(part) else "(other)" for part in parts) or "body"
    return Refusal(413 if fault["type"].endswith("too_long") else 422, fault["msg"], field)
