"""What every request passes through: access, limits, security headers and a log without patient text."""

import asyncio
import logging
import traceback
from collections import Counter

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ddxkit.server import limits
from ddxkit.server.access import Access
from ddxkit.server.problems import Refusal, response_to

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_PRIVATE = ("/v1/", "/cds-services")


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._under_way = Counter[limits.Lane]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            return await self._admit(scope, receive, send_secured)
        except ClientDisconnect:
            return None
        except Refusal as error:
            refusal = error
        except Exception as error:
            # The message is left out, since it may quote a note.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("ddxkit").error("A request failed with %s:\n%s", type(error).__name__, frames)
            refusal = Refusal(500, "the server failed; its log says where")
        return await response_to(refusal)(scope, receive, send_secured)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        self._access.check_caller(headers, (scope.get("server") or [""])[0])
        if scope["method"] == "POST" or path.startswith(_PRIVATE):
            self._access.check_token(headers)
        if scope["method"] != "POST":
            return await self._app(scope, receive, send)
        lane = next(lane for lane in limits.LANES if path.startswith(lane.prefix))
        if self._under_way[lane] >= lane.requests_at_once:
            raise Refusal(503, "the server is busy: try again shortly")
        self._under_way[lane] += 1
        try:
            unread = [{"type": "http.request", "body": await _body(Request(scope, receive), lane.body_bytes)}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            return await self._app(scope, replay, send)
        finally:
            self._under_way[lane] -= 1


async def _body(request: Request, most_bytes: int) -> bytes:
    """Read under a deadline, so that a stalled client gives up its place."""
    too_large = f"over the limit of {most_bytes // limits.MEGABYTE} MB"
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise Refusal(413, too_large, "body")
    body = bytearray()
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > most_bytes:
                    raise Refusal(413, too_large, "body")
    except TimeoutError:
        raise Refusal(408, f"not received within {limits.BODY_SECONDS} seconds", "body") from None
    return bytes(body)
