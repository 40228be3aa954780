"""The view of every configuration allows all that the view of any one of them finds.

The routines have conditionals in awkward places: round half a construct, inside a statement, and
in the definitions of macros.
"""

import itertools
import random

import pytest

import fortflow
from fortflow.analysis.effects.report import effect_report

HEAD = """\
#ifdef A
#define SET(v) v = 1
#define V a
#else
#define SET(v) if (v > 0) c = 2
#define V d
#endif
module one
integer :: m
end module
module two
integer :: m
end module
subroutine s(a, b, c)
#ifdef B
use one
#else
use two
#endif
implicit none
integer :: a, b, c, d, e, i
"""
CONFIGURATIONS = [dict.fromkeys(each, 1) for each in ("", "A", "B", "AB")]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.labels = itertools.count(10)

    def name(self):
        return self.random.choice([*"abcdeabcdem", "V"])

    def test(self):
        return self.random.choice(["#ifdef A", "#ifndef A", "#ifdef B", "#if A && B", "#if !B"])

    def either(self, *arms, test=None):
        middle = ["#else", *arms[1]] if len(arms) > 1 else []
        return [test or self.test(), *arms[0], *middle, "#endif"]

    def opener(self, is_loop):
        return [f"do i = 1, {self.name()}" if is_loop else f"if ({self.name()} > 0) then"]

    def block(self, depth, in_loop=False):
        count = self.random.randint(1, 3)
        return [row for _ in range(count) for row in self.statement(depth - 1, in_loop)]

    def statement(self, depth, in_loop):
        name, either = self.name, self.either
        kind = self.random.randrange(15 if depth > 0 else 6)
        is_loop = self.random.random() < 0.5
        end = ["end do" if is_loop else "end if"]

        def block(loops=in_loop):
            return self.block(depth, loops)

        match kind:
            case 0 | 1:
                return [f"{name()} = {self.random.choice(['0', name()])}"]
            case 2:
                return [f"SET({name()})"]
            case 3:
                return [f"{name()} = 1 &", *either([f"+ {name()} &"]), "+ 2"]
            case 4:
                return [*either([f"if ({name()} > 0) &"]), f"{name()} = 3"]
            case 5:
                return either([self.random.choice(["return", *["exit", "cycle"] * in_loop])])
            case 6:
                return either(block(), *[block()] * is_loop)
            case 7:
                return [*self.opener(is_loop), *block(in_loop or is_loop), *end]
            case 8:
                return [*either(self.opener(is_loop), self.opener(is_loop)), *block(), *end]
            case 9:
                arms = [[*block(), *self.opener(is_loop), *block()] for _ in range(2)]
                return [*either(*arms), *block(), *end]
            case 10:
                test = self.test()
                opening = either(self.opener(is_loop), test=test)
                return [*opening, *block(), *either(end, test=test)]
            case 11:
                arm = self.random.choice(["else", f"else if ({name()} > 1) then"])
                return [*self.opener(False), *block(), *either([arm]), *block(), "end if"]
            case 12:
                arms = ["case (1)", *block(), *either(["case default", *block()])]
                return [f"select case ({name()})", *arms, "end select"]
            case 13:
                test = self.test()
                opening = either(self.opener(True), self.opener(False), test=test)
                return [*opening, *block(), *either(["end do"], ["end if"], test=test)]
        label = next(self.labels)
        return [*either([f"go to {label}"]), *block(), f"{label} continue"]


def findings(routine):
    body, report = routine.body.unit.body, effect_report(routine.flow)
    found = {"reads": set(report.reads), "writes": set(report.writes)}
    for index, stmt in enumerate(body):
        found.setdefault(stmt.line.first, set()).update(routine.liveness.before(index))
    # Which module's M is meant depends on the configuration.
    return {key: {name.rpartition(":")[2] for name in names} for key, names in found.items()}


@pytest.mark.parametrize("seeds", [range(start, start + 10) for start in (0, 10, 20)])
def test_no_configuration_finds_more(seeds, tmp_path):
    path = tmp_path / "s.F90"
    for seed in seeds:
        path.write_text(HEAD + "\n".join([*Writer(seed).block(3), "end\n"]))
        programs = [
            fortflow.Project(path, defines=each, cache=False, config=False, jobs=1)._program
            for each in CONFIGURATIONS
        ]
        assert not any(each.load(str(path)).tree.opaque for each in programs), seed
        singles = [findings(each.definitions("s")[0]) for each in programs]
        for program in programs:
            routine = program.twin.definitions("s")[0]
            assert not routine.body.unit.irregular, seed
            every = findings(routine)
            for single in singles:
                for key in single.keys() & every.keys():
                    assert single[key] <= every[key], (seed, key)
