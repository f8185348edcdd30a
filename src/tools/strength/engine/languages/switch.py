"""What switchable Python code calls. `trace.rs` describes the switch file and the lines of the trace."""

from __future__ import annotations

import contextlib
import datetime
import enum
import numbers
import os
import pathlib
import sys
import types
from os import environ
from os import write as write_bytes
from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
OUTPUT, PROJECT = (os.path.join(os.path.dirname(HERE), name) for name in ("output", "project"))
# The global by which a switchable module knows this one.
MARK = "_countersign"
# The interpreter takes what these give, so it is never what a test is about.
PROTOCOL = ("__exit__", "__aexit__", "__hash__", "__getattribute__")
DEPTH, BREADTH = 4, 50

mutant = is_deep = tick_limit = ticks = trace = 0
entry = -1
is_quiet = False
said: set[str] = set()
hits: set[tuple[int, int]] = set()
entries: dict[types.FrameType, Call] = {}
last = running = ""


class Spinning(BaseException):
    """Ends a mutant that would never end."""


def arm() -> None:
    global mutant, is_deep, tick_limit, ticks, trace, last, running
    with open(os.path.join(OUTPUT, "switch")) as switch:
        mutant, is_deep, tick_limit = map(int, switch.read().split())
    if trace:
        with contextlib.suppress(OSError):
            os.close(trace)
    trace = os.open(os.path.join(OUTPUT, "trace"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    ticks, last, running = 0, "", ""
    said.clear()
    hits.clear()


def write(line: str) -> None:
    write_bytes(trace, f"{line}\n".encode(errors="replace"))


def say(line: str) -> None:
    if line not in said:
        said.add(line)
        write(line)


def current_test() -> tuple[str, str]:
    outside = " (collection)" if "pytest" in sys.modules else " (call)"
    test, _, phase = environ.get("PYTEST_CURRENT_TEST", outside).rpartition(" ")
    return test, phase


def begin_case() -> None:
    global running
    running = environ.get("PYTEST_CURRENT_TEST", "")
    test, phase = current_test()
    hits.clear()
    write(f"case {test if phase == '(call)' else ''}")


def on(site: int) -> bool:
    global ticks
    if is_quiet:
        return False
    ticks += 1
    if mutant < 0:
        if is_deep and environ.get("PYTEST_CURRENT_TEST", "") != running:
            begin_case()
        if (site, entry) not in hits:
            hits.add((site, entry))
            write(f"hit {site} {entry}")
        if ticks & (ticks - 1) == 0:
            say(f"ticks {ticks}")
    elif ticks > tick_limit:
        say("spun")
        raise Spinning
    elif site == mutant:
        say("on")
    return site == mutant


class Call:
    """Around a function's body. The call is an entry if none of the project's own code made it."""

    __slots__ = ("frame", "function", "has_result")

    def __init__(self, function: int) -> None:
        self.function, self.has_result = function, False
        self.frame: types.FrameType | None = None

    def __enter__(self) -> None:
        global entry
        frame = sys._getframe(1)
        above = frame.f_back
        while above and (MARK not in above.f_globals or is_script(above)):
            above = above.f_back
        if above is None and not is_quiet:
            self.frame, entries[frame], entry = frame, self, self.function
        on(self.function)

    def __exit__(self, kind: object, error: BaseException | None, traceback: types.TracebackType | None) -> bool:
        if self.frame is None:
            return False
        entries.pop(self.frame, None)
        if error is None and not self.has_result:
            self.shows({"nothing"})
            self.leaves(self.frame.f_locals.get("self"))
        if not is_refusal(error, traceback):
            return False
        self.shows({"raised"})
        self.ends()
        if self.function == mutant:
            say("altered")
        return self.function == mutant

    def leaves(self, receiver: object) -> None:
        """A method that returns nothing hands back the state of its object."""
        if is_record(receiver):
            self.shows(quietly(shape, receiver, "self", DEPTH) or set())
            if self.function == mutant:
                change(receiver)

    def shows(self, tokens: set[str]) -> None:
        test, _ = current_test()
        for token in tokens:
            say(f"shape {self.function} {token}\t{test}")

    def ends(self) -> None:
        global last
        test, phase = current_test()
        line = f"last {self.function} {test}"
        if mutant < 0 and line != last and phase == "(call)" and self.frame and self.frame.f_code.co_name not in PROTOCOL:
            write(last := line)


def result(function: int, value: Any) -> Any:
    call = entries.get(sys._getframe(1))
    if call is None:
        return change(value) if function == mutant and is_deep and not is_quiet else value
    call.has_result = True
    call.shows({"nothing"} if value is None else quietly(shape, value, "", DEPTH) or set())
    if value is not None:
        call.ends()
    elif function == mutant:
        say("altered")
        return "~"
    return change(value) if function == mutant else value


def is_script(frame: types.FrameType) -> bool:
    return frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") == "__main__"


def is_refusal(error: BaseException | None, traceback: types.TracebackType | None) -> bool:
    """The end of an iteration is none, and neither is a test's own assertion in a callback."""
    while traceback and traceback.tb_next:
        traceback = traceback.tb_next
    if isinstance(error, AssertionError) and traceback and MARK not in traceback.tb_frame.f_globals:
        return False
    return isinstance(error, (Exception, SystemExit)) and not isinstance(error, (StopIteration, StopAsyncIteration))


def quietly(work: Any, *arguments: object) -> Any:
    """Whatever of the project's code this runs is not the test's doing."""
    global is_quiet
    is_quiet = True
    try:
        return work(*arguments)
    except Exception:  # noqa: BLE001
        return None
    finally:
        is_quiet = False


def is_record(value: object) -> bool:
    """Other people's objects may stand for a process or a file, and are left as they are."""
    kind = type(value)
    if issubclass(kind, (type, enum.Enum)):
        return False
    file = str(getattr(sys.modules.get(kind.__module__), "__file__", ""))
    is_own = file.startswith(PROJECT) and "site-packages" not in file
    return is_own or kind is types.SimpleNamespace or hasattr(kind, "__dataclass_fields__")


def fields(value: object) -> dict[str, Any]:
    found = dict(getattr(value, "__dict__", {}))
    for kind in type(value).__mro__[:-1]:
        for name, slot in vars(kind).items():
            if isinstance(slot, types.MemberDescriptorType) and not name.startswith("__") and hasattr(value, name):
                found[name] = slot.__get__(value)
    return found


def shape(value: Any, path: str, depth: int) -> set[str]:
    """All that a test can learn of a value without looking at what it is: its types, its parts, and which are empty."""
    kind = type(value)
    is_empty = kind in (str, bytes, int, float, list, tuple, dict, set) and not value
    tokens = {f"{path}:{kind.__name__}", *([f"{path}:empty"] if is_empty else [])}
    parts: list[tuple[object, Any]] = []
    if issubclass(kind, dict):
        parts = [(key if type(key) is str and key.isidentifier() else "", part) for key, part in dict.items(value)]
    elif issubclass(kind, tuple):
        parts = list(enumerate(value))
    elif issubclass(kind, (list, set, frozenset)):
        parts = [("", part) for part, _ in zip(value, range(BREADTH))]
    elif is_record(value):
        parts = list(fields(value).items())
    if parts:
        tokens.add(f"{path}:{','.join(sorted({str(name) for name, _ in parts[:BREADTH]}))}")
    for name, part in parts[:BREADTH] if depth else []:
        tokens |= shape(part, f"{path}.{name}", depth - 1)
    return tokens


def change(value: Any) -> Any:
    changed: list[object] = []
    other = quietly(altered, value, DEPTH, changed)
    if not changed or other is None:
        return value
    say("altered")
    return other


def altered(value: Any, depth: int, changed: list[object]) -> Any:
    """Another value of the same type. `changed` gains whatever was changed."""

    def inner(part: Any) -> Any:
        return altered(part, depth - 1, changed) if depth else part

    other = altered_scalar(value)
    if other is not value:
        changed.append(value)
        return other
    if isinstance(value, types.GeneratorType):
        changed.append(value)
        return (quietly(inner, part) for part in value)
    if isinstance(value, tuple) and value:
        return getattr(value, "_make", type(value))(map(inner, value))
    if isinstance(value, (list, tuple, set, frozenset)):
        parts = [inner(part) for part in value]
        changed.append(value)
        return type(value)(parts + (parts[-1:] or ["~"]))
    if isinstance(value, dict):
        other = value.copy()
        other.update({key: inner(part) for key, part in value.items()} or {"~": "~"})
        changed.extend([] if value else [value])
        return other
    if is_record(value) and not any(value is done for done in changed):
        before = len(changed)
        for name, part in fields(value).items():
            object.__setattr__(value, name, inner(part))
        changed.extend([value] if len(changed) > before else [])
    return value


def altered_scalar(value: Any) -> Any:
    """An absolute path stays in its folder, and a large number becomes no process's id and no port."""
    if isinstance(value, enum.Enum):
        return next((member for member in type(value) if member is not value), value)
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return type(value)((value if os.path.isabs(value) else value.swapcase()) + "~")
    if isinstance(value, (bytes, bytearray)):
        return type(value)((value if value.startswith(b"/") else value.swapcase()) + b"~")
    if isinstance(value, numbers.Number):
        number: Any = value
        step = 1 if abs(number) < 256 else 1 << 23 if isinstance(number, int) else abs(number)
        return type(number)(number + step if number.real >= 0 else number - step)
    if isinstance(value, (datetime.date, datetime.timedelta)):
        return value + datetime.timedelta(days=397, seconds=3661)
    if isinstance(value, pathlib.PurePath) and value.name:
        return value.with_name(value.name + "~")
    return value


arm()
