"""The page, the API's documentation and the frame that shows a report, each under its own security policy."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ddxkit.schema import DISCLAIMER, MAX_AGE
from ddxkit.scoring import report

PAGE = Path(__file__).parent / "page"
_CLOSED = "default-src 'none'; base-uri 'none'; form-action 'none'"
_OWN = f"{_CLOSED}; frame-ancestors 'none'; script-src 'self'; connect-src 'self'"


def add_pages(app: FastAPI) -> None:
    templates = Environment(loader=FileSystemLoader(PAGE), autoescape=True, undefined=StrictUndefined)
    loader, report_script = (
        path.read_text(encoding="utf-8") for path in (PAGE / "frame.js", report.PAGE / "report.js")
    )

    def add(path: str, template: str, policy: str) -> None:
        html = templates.get_template(template).render(disclaimer=DISCLAIMER, max_age=MAX_AGE, loader=loader)

        @app.api_route(path, methods=["GET", "HEAD"], include_in_schema=False)
        async def page() -> HTMLResponse:
            return HTMLResponse(html, headers={"Content-Security-Policy": policy})

    # With trusted types required and none made, the browser refuses to turn any text into markup.
    no_markup = "require-trusted-types-for 'script'; trusted-types 'none'"
    add("/", "index.html", f"{_OWN}; style-src 'self'; img-src 'self'; frame-src 'self'; {no_markup}")
    add("/docs", "docs.html", f"{_OWN}; style-src 'self' 'unsafe-inline'; img-src 'self' data:")
    scripts = f"script-src '{report.script_hash(loader)}' '{report.script_hash(report_script)}'"
    framed = "frame-ancestors 'self'; sandbox allow-scripts"
    add("/frame", "frame.html", f"{_CLOSED}; {framed}; style-src 'unsafe-inline'; {scripts}")
    app.mount("/static", StaticFiles(directory=PAGE / "static"))
