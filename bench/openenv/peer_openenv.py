"""Serves an OpenEnv environment that does nothing, and prints its address as JSON."""

import argparse
import json
import socket
from typing import Any

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

TEXT = "x" * 600


class TextAction(Action):  # type: ignore[misc]
    text: str


class TextObservation(Observation):  # type: ignore[misc]
    text: str


class Empty(Environment):  # type: ignore[misc]
    """The usual kind, whose calls OpenEnv runs on a thread for each session."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, **_: Any) -> TextObservation:
        return TextObservation(text=TEXT, reward=0.0)

    def step(self, action: TextAction, **_: Any) -> TextObservation:
        return TextObservation(text=TEXT, reward=0.0)

    @property
    def state(self) -> State:
        return State()


class AsyncEmpty(Empty):
    """The fastest kind, which stays on the event loop."""

    async def reset_async(self, **_: Any) -> TextObservation:
        return self.reset()

    async def step_async(self, action: TextAction, **_: Any) -> TextObservation:
        return self.step(action)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["sync", "async"])
    kind = {"sync": Empty, "async": AsyncEmpty}[parser.parse_args().kind]
    app = create_fastapi_app(kind, TextAction, TextObservation, max_concurrent_envs=1024)
    listener = socket.create_server(("127.0.0.1", 0))
    print(json.dumps({"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}), flush=True)
    uvicorn.Server(uvicorn.Config(app, loop="uvloop", log_level="error")).run([listener])


if __name__ == "__main__":
    main()
