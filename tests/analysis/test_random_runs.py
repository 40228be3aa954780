"""Runs random programs full of pointers and calls, and requires every flow of data that occurs.

Only scalars with TARGET are ever aliased, so the programs obey the standard's rules.
"""

import random
from contextlib import suppress
from functools import cache

import pytest

from marked_fortran import project_with

ROUTINES = 4
MODULE = """module m
type t; real :: a, b; real, pointer :: p; end type
real, target :: g; real :: h; type(t), target :: s; real, pointer :: gp; common /c/ h
contains"""
HEADER = (
    "recursive subroutine r{}(x, y, v, q); real, target :: x, l; real :: y, k;"
    " type(t), target :: v, w; real, pointer :: q, p, o; type(t), pointer :: u"
)
TARGETS = ["g", "x", "l", "s%a", "s%b", "v%a", "v%b", "w%a", "u%a", "u%b"]
POINTERS = ["gp", "q", "p", "o", "s%p", "v%p", "w%p", "u%p"]
REALS = [*TARGETS, *POINTERS, "h", "y", "k"]
STRUCTURES = ["s", "v", "w", "u"]


class Invalid(Exception):
    """The run has used a pointer with no target, or gone on for too long."""


class Cell:
    """A real, a structure (`parts`) or a pointer (`target`)."""

    def __init__(self, pointer=False, structure=False):
        self.pointer, self.target, self.ended = pointer, None, False
        self.parts = {"a": Cell(), "b": Cell(), "p": Cell(pointer=True)} if structure else {}
        self.written = {}  # where each routine was at the last write, and the name if it wrote


def generate(rng):
    """Return the lines, and each routine as a list of a line's number and its action."""
    lines = MODULE.splitlines()
    # A few names for each program, so that they meet often.
    reals, pointers = rng.sample(REALS, 6), rng.sample(POINTERS, 3)
    targets = rng.sample(TARGETS, 3) + pointers

    def emit(text, *action):
        lines.append(text)
        return len(lines), *action

    def aim(pointer, target):
        return emit(f"{pointer} => {target}", "aim", pointer, target)

    def statement(index, depth):
        choice = rng.random()
        if choice < 0.45:
            left, right = rng.choice(reals + pointers), rng.choice(reals + targets)
            return emit(f"{left} = {right}", "copy", left, right)
        if choice < 0.6:
            return aim(rng.choice(pointers), rng.choice(targets))
        if choice < 0.64:
            return aim("u", rng.choice(STRUCTURES))
        if choice < 0.67:
            pointer = rng.choice(pointers)
            return emit(f"allocate ({pointer})", "allocate", pointer)
        if choice < 0.72:
            left, right = rng.sample(STRUCTURES, 2)
            return emit(f"{left} = {right}", "copy", left, right)
        if choice < 0.9 or depth == 2:
            callee = index + 1 if rng.random() < 0.9 else rng.randrange(ROUTINES)
            args = [rng.choice(each) for each in (targets, "yk", STRUCTURES, "pq")]
            return emit(f"call r{callee}({', '.join(args)})", "call", callee, args)
        line, _ = emit("do while (rand() > 0)", "loop")
        body = [statement(index, depth + 1) for _ in range(rng.randint(1, 3))]
        emit("end do")
        return line, "loop", body

    routines = []
    for index in range(ROUTINES):
        emit(HEADER.format(index))
        body = [aim("u", rng.choice("svw"))]
        body += [aim(pointer, rng.choice(TARGETS)) for pointer in ("p", "o", "w%p")]
        routines.append(body + [statement(index, 0) for _ in range(rng.randint(2, 8))])
        emit("end")
    emit(HEADER.format(ROUTINES) + "; end; end")
    return lines, [*routines, []]


class Run:
    def __init__(self, routines, rng, observe):
        self.routines, self.rng, self.observe = routines, rng, observe
        self.stack = {}  # the line that each active routine is at
        self.calls = 0
        self.shared = {"g": Cell(), "h": Cell(), "s": Cell(structure=True), "gp": Cell(True)}
        x, v, q = Cell(), Cell(structure=True), Cell(pointer=True)
        for pointer in (q, v.parts["p"], self.shared["gp"], self.shared["s"].parts["p"]):
            pointer.target = rng.choice([x, self.shared["g"], self.shared["s"].parts["a"]])
        with suppress(Invalid):
            self.call(0, [x, Cell(), v, q])

    def find(self, names, name, follow=True):
        first, _, part = name.partition("%")
        cell = names[first] if not part else self.find(names, first).parts[part]
        if follow and cell.pointer:
            if cell.target is None or cell.target.ended:
                raise Invalid
            return cell.target
        return cell

    def call(self, index, args):
        frame = self.calls = self.calls + 1
        if frame > 40:
            raise Invalid
        own = {"l": Cell(), "k": Cell(), "w": Cell(structure=True)}
        own |= {name: Cell(pointer=True) for name in "pou"}
        self.block(
            self.routines[index], frame, self.shared | own | dict(zip("xyvq", args, strict=True))
        )
        self.stack.pop(frame, None)
        for cell in [*own.values(), *own["w"].parts.values()]:
            cell.ended = True

    def block(self, body, frame, names):
        for line, verb, *parts in body:
            self.stack[frame] = line
            if verb == "loop":
                while self.rng.random() < 0.5:
                    self.block(parts[0], frame, names)
            elif verb == "call":
                self.call(parts[0], [self.find(names, a, n < 3) for n, a in enumerate(parts[1])])
            elif verb == "copy":
                self.copy(frame, *parts, *(self.find(names, name) for name in parts))
            else:
                target = self.find(names, parts[1]) if verb == "aim" else Cell()
                self.find(names, parts[0], follow=False).target = target

    def copy(self, frame, left, right, to, source):
        for cell in [source.parts[part] for part in "ab"] if source.parts else [source]:
            for each, (line, name) in cell.written.items():
                if each in self.stack:
                    self.observe(line, name, self.stack[each], right if each == frame else "")
            if frame not in cell.written and cell.written:
                self.observe(0, "", self.stack[frame], right)
        written = {each: (line, left if each == frame else "") for each, line in self.stack.items()}
        for cell in [to.parts[part] for part in "ab"] if to.parts else [to]:
            cell.written = written
        if to.parts:
            to.parts["p"].target = source.parts["p"].target


@pytest.mark.parametrize("seed", range(60))
def test_every_flow_that_occurs_is_reported(seed):
    rng = random.Random(seed)
    lines, routines = generate(rng)
    with project_with("\n".join(lines)) as project:

        def accesses(line, name):
            return project.accesses_at(project.files[0], line, name)

        @cache
        def observe(write, written, read, name):
            """A name is empty where a callee did it, and `write` is 0 if it was before entry."""
            if name and not write:
                assert any(each.from_entry for each in accesses(read, name))
            elif name:
                found = [other for each in accesses(read, name) for other in each.defs()]
                assert write in {other.location.line for other in found}
            if written:
                found = [other for each in accesses(write, written) for other in each.uses()]
                assert read in {other.location.line for other in found}
                assert project.region(project.files[0], write, write).outputs

        for _ in range(12):
            Run(routines, rng, observe)
