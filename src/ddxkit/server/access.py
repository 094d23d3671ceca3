"""Who may call the server."""

import re
import secrets
from collections.abc import Iterable
from ipaddress import ip_address

from starlette.datastructures import Headers

from ddxkit.errors import InputError
from ddxkit.server.problems import Refusal

SHORTEST_TOKEN = 16
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HOST = r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?"


class Access:
    """`address` is what the server binds. `hosts` are further names for it, and `origins` other sites that call it."""

    def __init__(
        self,
        address: str = "127.0.0.1",
        token: str | None = None,
        hosts: Iterable[str] = (),
        origins: Iterable[str] = (),
    ) -> None:
        self.token = token
        self.origins = [origin.lower().removesuffix("/") for origin in origins]
        names = {_host_name(host) for host in hosts}
        if "" in names:
            raise InputError("--allow-host takes a name such as ddx.example.org, without a scheme or a wildcard")
        if not all(re.fullmatch(f"https?://{_HOST}", origin) for origin in self.origins):
            raise InputError("--allow-origin takes an origin such as https://ehr.example.org, without a path")
        self._hosts = {*_LOOPBACK_NAMES, address.lower(), *names}
        if token is None and not all(map(_is_loopback, self._hosts)):
            raise InputError("serving beyond this machine needs a token: set DDX_TOKEN to a long random secret")
        if token is not None and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token):
            raise InputError(f"the token must be {SHORTEST_TOKEN} or more ASCII characters, without spaces")

    def check_caller(self, headers: Headers, own_address: str) -> None:
        """A foreign Host is how a web page reaches loopback by DNS rebinding."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = _host_name(host)
        if not name or (name not in self._hosts and name != own_address):
            raise Refusal(400, "not a name of this server; see --allow-host", "Host")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", *self.origins):
            raise Refusal(403, "other sites may not call this server; see --allow-origin", "Origin")

    def check_token(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self.token and not (
            scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), self.token.encode())
        ):
            raise Refusal(401, "send the server's token as 'Bearer TOKEN'", "Authorization")


def _host_name(host: str) -> str:
    """Without the port; empty if it is not a host."""
    match = re.fullmatch(_HOST, host.lower())
    return match[1] or match[2] if match else ""


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
