"""The web application."""

from collections.abc import Sequence
from typing import Literal

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel

from ddxkit import __version__
from ddxkit.models.protocol import Model
from ddxkit.schema import DISCLAIMER
from ddxkit.server import cds_hooks, diagnosing, lists, scoring
from ddxkit.server.access import Access
from ddxkit.server.guard import Guard
from ddxkit.server.pages import add_pages
from ddxkit.server.problems import documented, handle_refusals
from ddxkit.server.service import Service


class Health(BaseModel):
    status: Literal["ok"]
    version: str


def create_app(models: Sequence[Model], access: Access | None = None) -> FastAPI:
    """The first model is the default. Without `access`, only this machine may call."""
    access = access or Access()
    app = FastAPIOffline(
        title="ddxkit",
        version=__version__,
        description=f"Differential diagnosis from free text, ICD-10-CM coding and hierarchical scoring. {DISCLAIMER}",
        docs_url=None,
        redoc_url=None,
        static_url="/swagger",
        redirect_slashes=False,
        responses=documented(400, 403),
        generate_unique_id_function=lambda route: route.name,
        # FastAPI would hand validation failures and exception messages, which may quote a note, to OpenTelemetry.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = Service(models)
    # The guard checks the token before any body is read. This only tells OpenAPI clients of it.
    bearer = [Depends(HTTPBearer(auto_error=False))] if access.token else []
    for router in (diagnosing.router, scoring.router, scoring.upload_router, lists.router, cds_hooks.router):
        app.include_router(router, dependencies=bearer, responses=documented(401))

    @app.get("/health", tags=["Health"])
    async def health() -> Health:
        """Needs no token, and answers while the models are busy."""
        return Health(status="ok", version=__version__)

    add_pages(app)
    handle_refusals(app)
    app.add_middleware(Guard, access=access)
    if access.origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=access.origins, allow_methods=["GET", "POST"], allow_headers=["Authorization"]
        )
    return app
