"""What the routes share: the loaded models, the coder, and how a JSON body is read."""

from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

from ddxkit.icd.coder import Coder
from ddxkit.icd.coding import Coding
from ddxkit.models.protocol import Model
from ddxkit.server import limits
from ddxkit.server.batching import Batcher
from ddxkit.server.problems import Refusal, documented

BODY_PROBLEMS = (408, 413, 422, 503)


class _LimitedCoder(Coder):
    def code(self, terms: Iterable[str], *, offline: bool = False) -> list[Coding]:
        terms = list(terms)
        if len(terms) > limits.NAMES_TO_SCORE:
            raise Refusal(413, f"over {limits.NAMES_TO_SCORE:,} different names to code: use `ddx score`")
        return super().code(terms, offline=offline)


class Service:
    def __init__(self, models: Sequence[Model]) -> None:
        self.batchers = {model.name: Batcher(model) for model in models}
        self.coder: Coder = _LimitedCoder()

    def batcher(self, name: str | None) -> Batcher:
        """A request only picks among what is loaded. The first model is the default."""
        if name is None:
            return next(iter(self.batchers.values()))
        if name not in self.batchers:
            raise Refusal(422, f"this server has only {', '.join(self.batchers)}", "model")
        return self.batchers[name]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


class _JsonRequest(Request):
    async def json(self) -> Any:
        """Unlike the standard library, this refuses NaN, lone surrogates and endless nesting."""
        try:
            return from_json(await self.body(), allow_inf_nan=False, cache_strings=False)
        except ValueError as error:
            raise Refusal(400, f"not valid JSON in UTF-8 ({error})", "body") from None


class _JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
            if request.method == "POST" and not (kind == "application/json" or kind.endswith("+json")):
                raise Refusal(415, "must be application/json", "Content-Type")
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_json


def json_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=_JsonRoute, responses=documented(415, *BODY_PROBLEMS))
