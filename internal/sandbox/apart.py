"""Runs a function's test and its code in separate processes, in three steps.

The fork server loads this as canvas_apart, and a program's check calls one step.
`record` and `replay` run the test with trusted code alone. `answer` runs untrusted code, and
never sees the test.
"""

# It exists to run tests and code, and passes on whatever they raise.
# ruff: noqa: BLE001, S102

from __future__ import annotations

import ast
import binascii
import builtins
import collections
import decimal
import fractions
import io
import itertools
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping
from typing import Any

MOST_ITEMS = 100_000  # taken from an iterator, which may never end
SCALARS = (bool, int, float, str, bytes)
CONTAINERS = (tuple, list, set, frozenset, dict)
NUMBERS = (complex, decimal.Decimal, fractions.Fraction)
COLLECTIONS = (tuple, set, frozenset, bytes, bytearray, collections.deque, KeysView, Iterator)

# All that unpickling can make, beside scalars and containers.
MAKERS: dict[str, Callable[..., Any]] = {
    **{kind.__name__: kind for kind in (*SCALARS, *CONTAINERS, *NUMBERS, *COLLECTIONS, collections.Counter)},
    "KeysView": lambda keys: dict.fromkeys(keys).keys(),
    "Iterator": iter,
    "same": lambda value: value,
}


class Writer(pickle.Pickler):
    """Pickles any value as the nearest plain data, which has none of the value's own methods."""

    def persistent_id(self, value: Any) -> tuple[str, Any] | None:
        if value is None or type(value) in SCALARS + CONTAINERS:
            return None
        for kind in NUMBERS:
            if isinstance(value, kind):
                return kind.__name__, str(value)
        if hasattr(value, "tolist"):  # NumPy's arrays and scalars
            return "same", value.tolist()
        if isinstance(value, Mapping):
            return "Counter" if isinstance(value, collections.Counter) else "dict", dict(value)
        if isinstance(value, str):
            return "str", "".join(value)
        if isinstance(value, Iterable):
            name = next((kind.__name__ for kind in COLLECTIONS if isinstance(value, kind)), "list")
            return name, list(itertools.islice(value, MOST_ITEMS))
        if hasattr(value, "__index__"):
            return "int", int(value)
        return ("float", float(value)) if hasattr(value, "__float__") else ("bool", bool(value))


class Reader(pickle.Unpickler):
    """Unpickles plain data, and can run none of the writer's code."""

    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(name)

    def persistent_load(self, saved: tuple[str, Any]) -> Any:
        name, value = saved
        return MAKERS[name](value)


def pack(value: Any) -> bytes:
    Writer(out := io.BytesIO(), 4).dump(value)
    return out.getvalue()


def unpack(data: bytes) -> Any:
    return Reader(io.BytesIO(data)).load()


def send(*values: Any) -> None:
    """Print the values as the words of the last line."""
    words = [binascii.b2a_base64(pack(value), newline=False).decode() for value in values]
    print("\n" + " ".join(words), end="", file=sys.__stdout__)


def receive(word: str) -> Any:
    return unpack(binascii.a2b_base64(word))


def only_asserts(test: ast.Module) -> bool:
    """Say whether a test sets up nothing that the code could depend on, but for imports."""
    for node in ast.walk(test):
        if isinstance(node, ast.FunctionDef):
            plain = node.name == "check"
        elif isinstance(node, ast.Expr):
            plain = ast.unparse(node).startswith("check(")
        else:
            plain = not isinstance(node, ast.stmt) or isinstance(node, (ast.Assert, ast.Import, ast.ImportFrom, ast.For))
        if not plain:
            return False
    return True


def record(module: dict[str, Any], entry: str, test: str, solved: bool) -> None:
    """Send the test's imports and calls, and the module's results or, if it has no solution, the expected ones."""
    calls: list[bytes] = []
    expected: list[tuple[str, bytes]] = []

    class Agreeable:
        def __eq__(self, other: object) -> bool:
            expected.append(("", pack(other)))
            return True

    def recorder(*args: Any, **kwargs: Any) -> Any:
        calls.append(pickle.dumps((args, kwargs), 4))
        unpack(calls[-1])  # they must be plain data
        if not solved:
            return Agreeable()
        expected.append(("", pack(module[entry](*args, **kwargs))))
        return unpack(expected[-1][1])

    tree = ast.parse(test)
    assert solved or only_asserts(tree)
    exec(test, {**module, entry: recorder})
    send(([ast.unparse(s) for s in tree.body if isinstance(s, (ast.Import, ast.ImportFrom))], calls), expected)
    sys.exit()  # the output of a check that ends early stays out of the disk's cache


def answer(module: dict[str, Any], entry: str, recorded: str) -> None:
    """Make the calls, and send what each returned or raised."""
    imports, calls = receive(recorded)
    exec("\n".join(imports), module)
    results = []
    for call in calls:
        args, kwargs = unpack(call)
        try:
            results.append(("", pack(module[entry](*args, **kwargs))))
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
            results.append((kind.__name__, pack(str(error))))
    send(results)


def replay(module: dict[str, Any], entry: str, test: str, recorded: str, answered: str) -> None:
    """Run the test on the results. Exit early if they lead it to other calls, which settles nothing."""
    calls, results = iter(receive(recorded)[1]), collections.deque(receive(answered))

    def replayer(*args: Any, **kwargs: Any) -> Any:
        if pickle.dumps((args, kwargs), 4) != next(calls, None):
            sys.exit()
        raised, result = results.popleft()
        if raised:
            kind = getattr(builtins, raised)
            assert issubclass(kind, Exception) and kind is not StopIteration  # it could end a loop of checks
            raise kind(unpack(result))
        return unpack(result)

    exec(test, {**module, entry: replayer})
