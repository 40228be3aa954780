"""Runs the trees of `nests.py`, with one loop shared among make-believe threads.

The threads take their iterations in a random order, private copies start poisoned, and two
iterations that meet on a shared element are a race.
"""

import itertools
import operator
import random
import re

from nests import ARRAYS, COUNTERS, SCALARS

POISON = None
LINEAR = r"linear\((\w+): (-?\d+)\)"


class Invalid(Exception):
    """The serial program breaks a rule of Fortran."""


class Wrong(Exception):
    """The threads race, or use a value that they do not have."""


class Jump(Exception):
    pass


def quotient(one, other):
    return abs(one) // other * (1 if one >= 0 else -1)


OPERATIONS = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": quotient},
    **{"==": operator.eq, "/=": operator.ne, "<": operator.lt, ">": operator.gt},
    **{"<=": operator.le, ">=": operator.ge, ".and.": operator.and_, ".or.": operator.or_},
    **{".not.": operator.not_, "min": min, "max": max, "modulo": operator.mod},
    "mod": lambda one, other: one - quotient(one, other) * other,
}
REDUCTIONS = {"+": (operator.add, 0), "max": (max, -(10**9))}


class Machine:
    def __init__(self, inputs, seed, loop=None, clauses=()):
        self.random = random.Random(seed)
        self.loop, self.clauses = loop, {}
        joined = " ".join(clauses)
        self.steps = {name: int(step) for name, step in re.findall(LINEAR, joined)}
        joined = re.sub(LINEAR, r"lastprivate(\1)", joined)
        for word, prefix, names in re.findall(r"(\w+)\((?:(\S+): )?([^)]*)\)", joined):
            for name in names.split(", ") if word != "collapse" else []:
                self.clauses.setdefault(name, set()).add(prefix or word)
        self.bounds = {
            name: [range(low, inputs.get(high, high) + 1) for low, high in shape]
            for name, shape in ARRAYS.items()
        }
        self.memory = {name: {(): value} for name, value in inputs.items()}
        for name in [*SCALARS, *COUNTERS, *ARRAYS]:
            elements = itertools.product(*self.bounds.get(name, []))
            self.memory[name] = {each: (seed + sum(each) * 3) % 5 for each in elements}
        self.own, self.iteration, self.touched, self.written = {}, None, {}, set()

    def cells(self, target):
        if isinstance(target, str):
            return target, [()]
        _, name, subscripts = target
        ranges = []
        for subscript, bounds in zip(subscripts, self.bounds[name], strict=True):
            if isinstance(subscript, tuple) and subscript[0] == ":":
                low = bounds.start if subscript[1] is None else self.value(subscript[1])
                high = bounds.stop - 1 if subscript[2] is None else self.value(subscript[2])
                ranges.append(range(low, high + 1, subscript[3]))
            else:
                ranges.append([self.value(subscript)])
            if any(each not in bounds for each in ranges[-1]):
                raise Invalid
        return name, list(itertools.product(*ranges))

    def touch(self, name, cell, writes):
        if name in self.own:
            return self.own[name]
        if self.iteration is not None:
            before = self.touched.setdefault((name, cell), set())
            if any(other != self.iteration and (writes or wrote) for other, wrote in before):
                raise Wrong(f"a race on {name}{cell}")
            before.add((self.iteration, writes))
        return self.memory[name]

    def read(self, target):
        name, cells = self.cells(target)
        values = [self.touch(name, cell, False)[cell] for cell in cells]
        if POISON in values:
            raise Wrong(f"{name} is undefined")
        return values

    def assign(self, target, value):
        name, cells = self.cells(target)
        self.written.add(name)
        for cell in cells:
            self.touch(name, cell, True)[cell] = value

    def value(self, expr):
        if isinstance(expr, int):
            return expr
        if isinstance(expr, str) or expr[0] == "element":
            return self.read(expr)[0]
        if expr[0] == "sum":
            return sum(self.read(expr[1]))
        return OPERATIONS[expr[0]](*map(self.value, expr[1:]))

    def run(self, block):
        for stmt in block:
            keyword, *parts = stmt
            if keyword == "=":
                self.assign(parts[0], self.value(parts[1]))
            elif keyword == "if":
                self.run(parts[1] if self.value(parts[0]) else parts[2])
            elif keyword == "skip":
                self.run([] if self.value(parts[1]) else parts[2])
            elif keyword == "do":
                low, high, step = map(self.value, parts[1:4])
                values = range(low, high + (1 if step > 0 else -1), step)
                (self.share if stmt is self.loop else self.count)(parts[0], values, parts[4])
            else:
                raise Jump(keyword)

    def iterate(self, counter, value, body):
        """Tell whether the loop goes on."""
        self.assign(counter, value)
        try:
            self.run(body)
        except Jump as jump:
            return jump.args[0] == "cycle"
        return True

    def count(self, counter, values, body):
        if all(self.iterate(counter, value, body) for value in values):
            self.assign(counter, values.start + len(values) * values.step)

    def copies(self, counter):
        found = {counter: {(): POISON}}
        for name, words in self.clauses.items():
            start = next((REDUCTIONS[word][1] for word in words if word in REDUCTIONS), POISON)
            original = self.memory[name]
            found[name] = (
                dict(original) if "firstprivate" in words else dict.fromkeys(original, start)
            )
        return found

    def share(self, counter, values, body):
        threads = [self.copies(counter) for _ in range(3)]
        owners = {value: self.random.randrange(len(threads)) for value in values}
        last = {}
        self.touched = {}
        for value in sorted(values, key=lambda each: (owners[each], values.index(each))):
            self.own, self.iteration, self.written = threads[owners[value]], value, set()
            for name, step in self.steps.items():
                self.own[name][()] = self.memory[name][()] + step * values.index(value)
            if not self.iterate(counter, value, body):
                raise Wrong("a thread leaves the loop")
            for name, words in self.clauses.items():
                is_last = "lastprivate" in words and value == values[-1]
                if is_last or ("conditional" in words and name in self.written):
                    last.setdefault(name, {})[values.index(value)] = dict(self.own[name])
        self.own, self.iteration = {}, None
        for name, words in self.clauses.items():
            for word in words & REDUCTIONS.keys():
                for cell, thread in itertools.product(self.memory[name], threads):
                    both = self.memory[name][cell], thread[name][cell]
                    self.memory[name][cell] = REDUCTIONS[word][0](*both)
            if name in last:
                self.memory[name] = last[name][max(last[name])]
        if counter in self.clauses:
            self.memory[counter] = {(): values.start + len(values) * values.step}

    def output(self, body, printed):
        self.run(body)
        return {name: self.memory[name] for name in printed}
