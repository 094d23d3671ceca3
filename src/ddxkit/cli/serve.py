"""`ddx serve`."""

from typing import Annotated

import typer

from ddxkit.cli import options
from ddxkit.errors import InputError, needs_extra


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="P", help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Beyond loopback, it needs a token.")] = "127.0.0.1",
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="M", help="Repeat for more, the default first. [general, ddxplus]"),
    ] = None,
    token: Annotated[
        str | None, typer.Option(envvar="DDX_TOKEN", metavar="SECRET", help="Bearer token; safer set as DDX_TOKEN.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that clients reach this server by. Needs a token.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Another site whose pages may call the API.")
    ] = None,
    conditions: options.Conditions = None,
    base_url: options.BaseUrl = None,
) -> None:
    """Serve the page, the REST API and the CDS Hooks service."""
    from ddxkit.models import DEFAULT_MODEL, load

    with needs_extra("serve"):
        from ddxkit.server.access import Access
        from ddxkit.server.app import create_app
        from ddxkit.server.listening import listen, run

    names = dict.fromkeys(models or (DEFAULT_MODEL, "ddxplus"))
    if conditions and DEFAULT_MODEL not in names:
        raise InputError("a file of conditions works only with the general model")
    access = Access(host, token, allow_host or (), allow_origin or ())
    with listen(host, port) as listener:
        loaded = [
            load(name, conditions=conditions if name == DEFAULT_MODEL else None, base_url=base_url) for name in names
        ]
        run(create_app(loaded, access), listener)
