"""Random programs whose outer loop does its work in a tree of calls.

Every array has a value everywhere, and every subscript stays in bounds: a routine gets `i` in 2..9
and touches `i - 1` to `i + 1`, of arrays with at least 12 elements a side.
"""

import random

VALUE = "mod({} + i, 89)"


class Routine:
    """It has a list `w`, a table `t`, a structure `s`, and the integers `i`, `lo` and `hi`."""

    def __init__(self, rng, name, callees, shared):
        self.rng, self.name, self.callees, self.shared = rng, name, callees, shared
        self.base = rng.choice([1, 1, 1, 0])  # what it calls the first element
        self.optional = rng.random() < 0.3
        self.lines = []

    def chance(self, share):
        return self.rng.random() < share

    def column(self):
        return self.rng.choice(["i"] * 14 + ["i - 1", "i + 1", "3"])

    def span(self):
        return self.rng.choice(
            [("lo", "hi")] * 5
            + [("1", "10")] * 3
            + [("lo - 1", "hi + 1"), ("2", "4"), ("lo", "lo")]
        )

    def element(self, at):
        name = self.rng.choice(self.shared)
        if name in ("w", "work", "s%row"):
            return f"{name}({at})"
        return name if name in ("s%n", "flag") else f"{name}({at}, {self.column()})"

    def statement(self):
        rng, (low, high) = self.rng, self.span()
        roll, target = rng.random(), self.element("k")
        mask = rng.choice(["", "", "", "if (mod(k + i, 3) > 0) ", "if (lo > 2) "])
        if roll < 0.3 and self.callees:
            return [rng.choice(["", "", "", "if (i > 4) "]) + self.call(rng.choice(self.callees))]
        if roll < 0.55:
            return [f"do k = {low}, {high}", f"{mask}{target} = {VALUE.format('k')}", "end do"]
        if roll < 0.62:
            return [f"{self.element(rng.choice([f'{low}:{high}', ':']))} = i"]
        if roll < 0.67:
            return [f"{self.element(rng.choice([low, high]))} = i + 1"]
        if roll < 0.7 and self.name != "top":
            return ["if (i == 5) return"]
        source = self.element(rng.choice(["k"] * 6 + ["k + 1"]))
        total = f"sums(i) = {VALUE.format(f'3*sums(i) + {source}')}"
        return [f"do k = {low}, {high}", mask + total, "end do"]

    def call(self, callee):
        rng = self.rng
        row = rng.choice(["w"] * 6 + ["w(2:)", "s%row", "t(:, i)", "field(:, i)"])
        row = (
            "w" if row != "w" and (self.name != "top" or row.split("(")[0] in self.shared) else row
        )
        low, high = rng.choice([("lo", "hi")] * 4 + [("2", "9"), ("lo", "lo")])
        table = "t" if row != "t(:, i)" else "spare"
        structure = "s" if row != "s%row" else "other"
        start = f"{row}, {table}, {structure}, {rng.choice(['i'] * 9 + ['max(i - 1, 2)'])}"
        if callee.optional and self.chance(0.4):
            return f"call {callee.name}({start}, hi={high})"
        return f"call {callee.name}({start}, {high}, {low})"

    def body(self):
        return [line for _ in range(self.rng.randint(1, 3)) for line in self.statement()]

    def text(self):
        rng, base = self.rng, self.base
        row = rng.choice([f"{base}:", f"{base}:11", f"{base}:*" if self.is_plain() else f"{base}:"])
        table = rng.choice([f"{base}:, :", "12, 12", ":, 0:"] if self.chance(0.3) else [":, :"])
        low = "first" if self.optional else "lo"
        lines = [f"subroutine {self.name}(w, t, s, i, hi, {low})", "integer :: i, hi, lo, k"]
        lines += [f"integer :: w({row}), t({table})", "type(bundle) :: s"]
        if self.optional:
            lines += ["integer, optional :: first", "lo = 2", "if (present(first)) lo = first"]
        return [*lines, *self.lines, "end subroutine"]

    def is_plain(self):
        return not any("call" in line or "w(:)" in line for line in self.lines)


def program(seed):
    rng = random.Random(seed)
    names = ["w", "w", "t", "s%row", "s%table", "s%n", "work", "field", "flag"]
    shared = rng.sample(names, rng.choice([1, 2, 2]))
    routines = []
    for number in range(rng.randint(1, 3)):
        routine = Routine(rng, f"part{number}", routines[:], shared)
        routine.lines = routine.body()
        routines.append(routine)
    top = Routine(rng, "top", routines, shared)
    inside = top.body()
    inside.insert(rng.randint(0, len(inside) * (len(inside) < 2)), top.call(routines[-1]))
    head, derived = rng.choice(
        [("do i = 2, 9", [])] * 3
        + [("do j = 1, 8*n, n", ["i = (j - 1)/n + 2"]), ("do j = 1, 8", ["i = i + 1"])]
    )
    bounds = rng.choice([[], [], ["lo = i", "hi = i"], ["hi = max(i, lo)"]])
    printed = ["w", "t", "s%row", "s%table", "s%n", "work", "field", "flag"]
    printed = [name for name in printed if rng.random() < 0.4]
    lines = [f"module work{seed}", "implicit none", "private", "public :: top"]
    lines += ["type bundle", "integer :: n = 1, row(12) = 2", "integer, allocatable :: table(:, :)"]
    lines += ["end type", "integer :: work(12) = 3, field(12, 12) = 4, flag = 0, sums(10) = 0"]
    lines += ["contains", *[line for each in routines for line in each.text()]]
    lines += ["subroutine top(n, first, last)", "integer :: n, first, last, i, j, k, lo, hi"]
    lines += ["integer :: w(13), t(12, 12), spare(12, 12)", "type(bundle) :: s, other"]
    lines += ["w = 5", "t = 6", "spare = 7", "allocate (s%table(12, 12), other%table(12, 12))"]
    lines += ["s%table = 8", "other%table = 9", "lo = first", "hi = last", "i = 1"]
    lines += [head, *derived, *bounds, *inside, "end do"]
    lines += [f"print *, {', '.join(['sums', *printed])}", "end subroutine", "end module"]
    lines += [f"program main{seed}", f"use work{seed}", "call top(3, 3, 7)", "call top(1, 5, 4)"]
    return "\n".join([*lines, "end program main" + str(seed), ""]), head
