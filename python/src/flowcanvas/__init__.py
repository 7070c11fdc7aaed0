"""Clients for `canvas serve`, the environment in which a designer builds workflows.

The rules, the wording and the reward all come from the server. The adapters need
extras of the same names: `flowcanvas.gym`, `.trl`, `.verl` and `.ray`.
"""

from flowcanvas.client import AsyncClient, Client
from flowcanvas.errors import CanvasError, CapReached, ConnectionLost, Outage, Refused
from flowcanvas.process import Server
from flowcanvas.protocol import Observation, Result, State, Task
from flowcanvas.servers import Episode, Servers

__all__ = [
    "AsyncClient",
    "CanvasError",
    "CapReached",
    "Client",
    "ConnectionLost",
    "Episode",
    "Observation",
    "Outage",
    "Refused",
    "Result",
    "Server",
    "Servers",
    "State",
    "Task",
]
