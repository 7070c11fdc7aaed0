"""A server's address and token, and its HTTP routes."""

import http.client
import os
from contextlib import closing
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec

from flowcanvas.errors import CanvasError, ConnectionLost, Refused
from flowcanvas.protocol import Task

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_TIMEOUT = 10.0


class Endpoint:
    """Where a server is. The token is the one given, else the URL's password, else $CANVAS_TOKEN.

    Requests go straight to the server: a proxy or a redirect would get the token.
    """

    def __init__(self, url: str = DEFAULT_URL, token: str | None = None) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https", "ws", "wss") or not parts.hostname:
            raise ValueError(f"a server's URL looks like {DEFAULT_URL}")
        if "@" in parts.path + parts.query + parts.fragment:  # or errors would show it as part of the address
            raise ValueError("a token in a URL must have its /, ? and # percent-encoded; or give it as token=")
        token = token or unquote(parts.password or "") or os.environ.get("CANVAS_TOKEN")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._secure = parts.scheme in ("https", "wss")
        self._host, self._path = parts.netloc.rpartition("@")[2], parts.path.rstrip("/")
        self.url = f"{'https' if self._secure else 'http'}://{self._host}{self._path}"  # without the token
        self.socket_url = f"ws{self.url.removeprefix('http')}/ws"

    def metadata(self) -> dict[str, Any]:
        """The server's description. Its "designer" is the card for an adapter trained against it."""
        return msgspec.convert(self._call("/metadata"), dict[str, Any])

    def tasks(self, split: str | None = None) -> list[Task]:
        """The tasks of one split. It may be left out if the server has no other."""
        if split is None:
            splits = [entry["name"] for entry in self._call("/canvas/splits")]
            if len(splits) != 1:
                raise Refused(f"{self.url} has the splits {splits}; name one")
            split = splits[0]
        return msgspec.convert(self._call("/canvas/tasks", {"split": split})["tasks"], list[Task])

    def lost(self, cause: BaseException) -> ConnectionLost:
        return ConnectionLost(f"{self.url}: {str(cause) or type(cause).__name__}")

    def rejection(self, status: int, body: bytes | bytearray) -> CanvasError:
        kind = ConnectionLost if status >= 500 else Refused
        return kind(f"{self.url} answered {status}: {body[:500].decode(errors='replace').strip()}")

    def _call(self, route: str, body: dict[str, Any] | None = None) -> Any:
        connect = http.client.HTTPSConnection if self._secure else http.client.HTTPConnection
        method, data = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))
        try:
            with closing(connect(self._host, timeout=CONNECT_TIMEOUT)) as connection:
                connection.request(
                    method, self._path + route, data, self.headers | {"Content-Type": "application/json"}
                )
                response = connection.getresponse()
                reply = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise self.lost(error) from error
        if response.status != 200:
            raise self.rejection(response.status, reply)
        return msgspec.json.decode(reply)
