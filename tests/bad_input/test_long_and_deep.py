"""What is within the limits is answered, in a process that deep recursion would end."""

import json
from pathlib import Path

import pytest
from capped import in_an_empty_folder, launch  # noqa: F401

from fortflow.syntax.nesting import MAX_CONSTRUCT_DEPTH

N = 1500  # more than Python's frames


def run(pattern: str, count: int = N) -> str:
    return "".join(pattern.format(n=n, next=n + 1) for n in range(count))


def nest(opening: str, closing: str, depth: int = N) -> str:
    return run(opening, depth) + closing * depth


# What stands before the routine, and what stands in it before `k = 1`.
SHAPES = {
    "deepest constructs": ("", nest("if (k > {n}) then\n", "end if\n", MAX_CONSTRUCT_DEPTH)),
    "loops": ("", nest("do while (k > {n})\n", "end do\n")),
    "blocks": ("", nest("block\n", "end block\n")),
    "associates": ("", nest("associate (b{next} => b{n})\n", "end associate\n")),
    "cpp": ("", nest("#if 1\nk = {n}\n", "#endif\n")),
    "else if": ("", "if (k > 0) then\n" + run("else if (k > {n}) then\nk = 2\n") + "end if\n"),
    "continuations": ("", "k = k" + run(" &\n + {n}") + "\n"),
    "kinds": ("", run("real(kind(c{n})) c{next}\n") + f"k = c{N}\n"),
    "uses": (run("module m{next}\nuse m{n}\nend\n"), f"use m{N}\nk = g\n"),
    "extensions": (
        "",
        run("type, extends(t{n}) :: t{next}\nend type\n") + f"type(t{N}) v\nv = v\n",
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_last_write_reaches_its_read(name):
    before, inside = SHAPES[name]
    text = f"{before}subroutine s(k)\n{inside}k = 1\nprint *, k\nend\n"
    Path("a.F90").write_text(text)
    line = text.count("\n") - 1
    code, out, _ = launch(f"flow a.F90:{line} k --format json")
    (read,) = json.loads(out)["accesses"]
    assert (code, [write["line"] for write in read["defs"]]) == (0, [line - 1])
