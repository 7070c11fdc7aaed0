"""A pool of servers on a Ray cluster."""

import asyncio
import secrets
from collections.abc import Mapping, Sequence
from typing import Any, Self
from uuid import uuid4

import ray
from ray.exceptions import RayError

from flowcanvas.endpoint import CONNECT_TIMEOUT
from flowcanvas.errors import ConnectionLost
from flowcanvas.process import Server
from flowcanvas.servers import Servers


class _Host:
    """The actor. Its server listens on the node's address, behind the token in `env`."""

    def __init__(self, flags: Sequence[str], binary: str | None, env: Mapping[str, str]) -> None:
        self._flags, self._binary, self._env = flags, binary, env
        self._server: Server | None = None

    def url(self) -> str:
        """Start the server unless it is running, and return its URL with the token in it."""
        if self._server is not None and self._server.process.poll() is not None:
            self._server.close()
            self._server = None
        if self._server is None:
            address = ray.util.get_node_ip_address()
            host = f"[{address}]" if ":" in address else address
            self._server = Server(*self._flags, listen=f"{host}:0", binary=self._binary, env=self._env)
        return self._server.url.replace("//", f"//canvas:{self._env['CANVAS_TOKEN']}@", 1)


class Pool(Servers):
    """`Servers` that are run by `size` Ray actors, spread over the cluster.

    Each starts `canvas serve` with `flags`; see `Server` for `binary` and `env`. Ray
    replaces an actor that is lost, and its tasks go elsewhere until it is back.
    Pools with the same `name` share their actors, which last until the first ends or any closes.
    `actor_options` go to Ray, and `options` to `Servers`.
    """

    def __init__(
        self,
        size: int,
        flags: Sequence[str] = (),
        *,
        binary: str | None = None,
        env: Mapping[str, str] | None = None,
        name: str | None = None,
        actor_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        settings = {"num_cpus": 1, "scheduling_strategy": "SPREAD", "max_restarts": -1, **(actor_options or {})}
        host, name = ray.remote(_Host), name or uuid4().hex
        env = {**(env or {}), "CANVAS_TOKEN": secrets.token_hex(16)}
        self.actors: list[Any] = [
            host.options(name=f"canvas-{name}-{i}", get_if_exists=True, **settings).remote(flags, binary, env)
            for i in range(size)
        ]
        try:
            super().__init__(ray.get([actor.url.remote() for actor in self.actors]), **options)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """End the actors, and their servers with them."""
        for actor in self.actors:
            ray.kill(actor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _locate(self, index: int) -> str:
        if index in self._lost_at:  # its replacement has another port
            try:
                self.urls[index] = await asyncio.wait_for(self.actors[index].url.remote(), CONNECT_TIMEOUT)
            except (RayError, TimeoutError) as error:
                raise ConnectionLost(f"actor {index} is not serving: {str(error) or 'it does not answer'}") from error
            self._lost_at.pop(index, None)
        return self.urls[index]
