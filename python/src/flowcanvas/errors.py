"""What can go wrong. A bad move is none of these: it is an observation."""


class CanvasError(Exception):
    """The base of this package's errors."""


class Refused(CanvasError):
    """The request is wrong, and would be refused again."""


class Outage(CanvasError):
    """The episode ended with no reward, through no fault of the designer. It may be played again."""


class ConnectionLost(Outage):
    """The server is unreachable, full or silent."""


class CapReached(Outage):
    """The server has spent its token cap. Only cached workflows still finish, which is nothing to learn from."""
