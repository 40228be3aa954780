"""Random loop nests, as Fortran and as trees that `threads.py` can run.

An expression is an integer, a name, or a tuple that begins with an operator. A statement is a
tuple that begins with its keyword.
"""

import random

SCALARS = ["t", "u", "s"]
INPUTS = ["n", "m", "on"]
COUNTERS = ["i", "j", "k"]
ARRAYS = {"a": [(-30, 30)], "b": [(-6, 14), (-6, 14)], "w": [(-2, 8)], "v": [(1, "n")]}


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.labels = 0
        # Few names meet often, and so make loops that are nearly parallel.
        self.arrays = self.random.sample(sorted(ARRAYS), self.random.choice([1, 2, 2]))
        self.scalars = self.random.sample(SCALARS, self.random.choice([1, 1, 2]))
        self.conditions = []

    def chance(self, share):
        return self.random.random() < share

    def index(self, counters):
        pick = self.random.choice
        if not counters or self.chance(0.12):
            return pick([1, 2, 3, "n", "m"])
        counter = pick([*counters, counters[-1]])
        if self.chance(0.5):
            return counter
        return pick(
            [
                ("+", counter, pick([1, 2, "n", "m", *counters])),
                ("-", counter, pick([1, 1, 2, "m"])),
                ("-", ("+", "n", 1), counter),
                ("+", ("*", 2, counter), pick([0, 1])),
                ("+", counter, ("*", "n", ("-", pick(counters), 1))),
                (pick(["/", "mod", "modulo"]), ("-", counter, pick([0, 0, 3])), pick([2, 3, 5])),
                (pick(["min", "max"]), counter, pick([2, "m"])),
                pick(self.scalars),
            ]
        )

    def element(self, counters):
        name = self.random.choice(self.arrays)
        return ("element", name, [self.index(counters) for _ in ARRAYS[name]])

    def section(self, counters):
        name = self.random.choice(self.arrays)
        low = self.random.choice([1, 1, 2, None, self.index(counters)])
        high = self.random.choice(["n", "n", "m", None, self.index(counters)])
        rest = [self.index(counters) for _ in ARRAYS[name][1:]]
        return ("element", name, [(":", low, high, self.random.choice([1, 1, 1, 2])), *rest])

    def value(self, counters):
        roll = self.random.random()
        if roll < 0.3:
            return ("mod", ("+", self.element(counters), self.index(counters)), 7)
        if roll < 0.4:
            return ("mod", ("sum", self.section(counters)), 7)
        return self.random.choice(self.scalars) if roll < 0.6 else self.index(counters)

    def condition(self, counters):
        pick = self.random.choice
        known = [each for needs, each in self.conditions if set(needs) <= set(counters)]
        if known and self.chance(0.5):
            return pick(known) if self.chance(0.7) else (".not.", pick(known))
        operator = pick(["==", "/=", "<", ">", "<=", ">="])
        compared = (operator, pick([self.index, self.value])(counters), pick([1, 2, 3, "m"]))
        found = pick([(">", "on", 0), compared, compared])
        if self.chance(0.15):
            found = (pick([".and.", ".or."]), found, self.condition(counters))
        self.conditions.append((counters, found))
        return found

    def loop(self, counters):
        pick = self.random.choice
        low = pick([1, 1, 1, 2, 0, *counters])
        high = pick(["n", "n", "n", "m", 3, 4, ("-", "n", 1), *counters])
        step = pick([1, 1, 1, 1, 2, -1])
        low, high = (high, low) if step < 0 else (low, high)
        inner = [*counters, COUNTERS[len(counters)]]
        return ("do", inner[-1], low, high, step, self.block(inner, 3))

    def statement(self, counters, room):
        pick, roll = self.random.choice, self.random.random()
        if roll < 0.22 and len(counters) < len(COUNTERS):
            return self.loop(counters)
        if roll < 0.36 and room:
            other = self.block(counters, room - 1) if self.chance(0.4) else []
            return ("if", self.condition(counters), self.block(counters, room - 1), other)
        if roll < 0.39 and counters:
            return ("if", self.condition(counters), [(pick(["cycle", "cycle", "exit"]),)], [])
        if roll < 0.42 and room:
            self.labels += 1
            return ("skip", self.labels, self.condition(counters), self.block(counters, room - 1))
        if roll < 0.48:
            target = pick([*self.scalars, self.element(counters)])
            return ("=", target, (pick(["+", "max"]), target, self.index(counters)))
        if roll < 0.56:
            return ("=", self.section(counters), self.value(counters))
        target = pick(self.scalars) if roll < 0.72 else self.element(counters)
        return ("=", target, self.value(counters))

    def block(self, counters, room):
        return [self.statement(counters, room) for _ in range(self.random.choice([1, 1, 2, 2, 3]))]

    def routine(self):
        """Return a body, and the names that are read after it."""
        before, after = [[self.statement([], 1)] if self.chance(0.4) else [] for _ in range(2)]
        names = [*self.arrays, *self.scalars, "i", "j"]
        return [*before, self.loop([]), *after], [name for name in names if self.chance(0.45)]


def text(expr):
    if not isinstance(expr, tuple):
        return "" if expr is None else f"({expr})" if expr == -1 else str(expr)
    operator, *operands = expr
    if operator == "element":
        return f"{operands[0]}({', '.join(map(text, operands[1]))})"
    parts = [text(each) for each in operands]
    if operator == ":":
        return ":".join(parts if operands[2] != 1 else parts[:2])
    if operator.isalpha() or operator == ".not.":
        return f"({operator}({', '.join(parts)}))"
    return f"({parts[0]} {operator} {parts[1]})"


def write(block, lines, loops):
    """Add a block's lines, and note each loop by the number of its line."""
    for stmt in block:
        keyword, *parts = stmt
        if keyword == "=":
            lines.append(f"{text(parts[0])} = {text(parts[1])}")
        elif keyword == "do":
            lines.append(f"do {parts[0]} = {', '.join(map(text, parts[1:4]))}")
            loops[len(lines)] = stmt
            write(parts[4], lines, loops)
            lines.append("end do")
        elif keyword == "if":
            lines.append(f"if ({text(parts[0])}) then")
            write(parts[1], lines, loops)
            lines += ["else"] * bool(parts[2])
            write(parts[2], lines, loops)
            lines.append("end if")
        elif keyword == "skip":
            lines.append(f"if ({text(parts[1])}) goto {parts[0]}")
            write(parts[2], lines, loops)
            lines.append(f"{parts[0]} continue")
        else:
            lines.append(keyword)


def add_routine(name, body, printed, lines, loops):
    shapes = {n: ", ".join(f"{low}:{high}" for low, high in ARRAYS[n]) for n in ARRAYS}
    declared = [*INPUTS, *SCALARS, *COUNTERS, *[f"{n}({shape})" for n, shape in shapes.items()]]
    lines += [f"subroutine {name}({', '.join(INPUTS)})", f"integer :: {', '.join(declared)}"]
    lines.append(f"read *, {', '.join([*SCALARS, *COUNTERS, *ARRAYS])}")
    write(body, lines, loops)
    lines += [f"print *, {', '.join(['0', *printed])}", "end"]
