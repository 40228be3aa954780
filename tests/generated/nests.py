"""Random loop nests and array statements, reshaped at random and run before and after.

    python -m tests.generated.nests FIRST LAST

Invariant: a program is well defined: each variable is set first, and subscripts stay in bounds.
Each routine runs for several sizes, among them those that leave a loop without an iteration.
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import fortflow
from fortflow.api.reshaping import done

ROUTINES = 40
ROUNDS = 4
WAYS = ["interchange", "fuse", "split", "tile", "loops"]
HEAD = """\
subroutine s{number}(a, b, c, n, m, r)
  integer :: n, m, r
  integer, target :: a(-9:25, -9:25)
  integer :: b(-9:25, -9:25), c(-9:25)
  integer :: i, j, k, t, u, s, w(-9:25), v(-9:25)
  integer, pointer :: p(:, :)
  integer, allocatable :: h(:)
  i = 1; j = 2; k = 3; t = 4; u = 5; s = 6
  call fill(w)
  allocate(h(2:5), source=8)
  p => a(-8:, -9:)
"""
HELPERS = """\
module helpers
  implicit none
  integer :: seen = 0, gain = 3
contains
  subroutine fill(x)
    integer, intent(out) :: x(:)
    x = 7
  end subroutine
  subroutine note(x)
    integer, intent(in) :: x
    seen = mod(3*seen + x, 1009)
  end subroutine
  subroutine bump(x, y)
    integer, intent(in) :: x
    integer, intent(inout) :: y
    y = mod(2*y + x + gain, 1009)
  end subroutine
  elemental integer function twice(x)
    integer, intent(in) :: x
    twice = 2*x + gain
  end function
end module
module nests
use helpers
implicit none
contains
"""
MAIN = """\
end module
program main
  use nests
  implicit none
  integer :: a(35*35), b(35*35), c(35), r, q, e
  integer, parameter :: n(5) = [5, 0, 3, 1, 6], m(5) = [4, 3, 0, 1, 6]
  do q = 1, 5
{calls}  end do
contains
  subroutine reset
    a = [(mod(e*e, 89), e = 1, size(a))]
    b = [(mod(7*e, 97), e = 1, size(b))]
    c = [(mod(11*e, 31), e = 1, size(c))]
    r = 0; seen = 0; gain = 3
  end subroutine
  integer(8) function hashed(x)
    integer :: x(:)
    hashed = 0
    do e = 1, size(x)
      hashed = mod(hashed*31 + x(e), 1000003_8)
    end do
  end function
end program
"""
CALL = """\
    call reset
    call s{number}(a, b, c, n(q), m(q), r)
    print *, 's{number}', hashed(a), hashed(b), hashed(c), r, seen, gain
"""


class Routine:
    """The text of one. Those that are `tame` keep to subscripts that mostly allow a reshaping."""

    def __init__(self, rng):
        self.rng, self.pick, self.tame = rng, rng.choice, rng.random() < 0.6
        self.names = 0

    def rarely(self, chance=0.1):
        return self.rng.random() < (chance / 4 if self.tame else chance)

    def subscript(self, counters, wanted):
        own = counters[wanted % len(counters)] if not self.rarely(0.2) else self.pick(counters)
        if self.rarely(0.2):
            other = self.pick(counters)
            return self.pick(["2", "n", f"2*{own}", f"{own} + {other}", f"n - {own}", f"{own}/2"])
        return own + self.pick(["", "", "", "", " + 1", " - 1", " - 2"])

    def element(self, counters):
        name = self.pick("aabbcw") if not self.rarely() else "p"
        if name in "cw":
            return f"{name}({self.subscript(counters, -1)})"
        shift = " + 10" * (name == "p")
        return f"{name}({', '.join(self.subscript(counters, n) + shift for n in (0, 1))})"

    def value(self, counters, scalars):
        terms = [self.element(counters) for _ in range(self.rng.randint(1, 2))]
        terms += [self.pick([*counters, *scalars, *scalars, "3"])]
        terms += [self.pick(["t", "u", "s", "gain", "k"])] * self.rarely()
        return f"mod({' + 2*'.join(terms)}, 101)"

    def body(self, counters, scalars=()):
        lines, scalars = [], list(scalars)
        for _ in range(self.rng.randint(1, 4)):
            value, roll = self.value(counters, scalars), self.rng.random()
            if roll < 0.25:
                name = self.pick("tu")
                guard = f"if ({self.element(counters)} > 40) " * self.rarely(0.3)
                lines.append(f"{guard}{name} = {value}")
                scalars.append(name)
            elif roll < 0.3:
                lines.append(self.pick([f"s = s + {value}", f"s = max(s, {value})"]))
            elif roll < 0.36 and "k" not in counters:
                lines += self.loop([*counters, "k"], self.body([*counters, "k"], scalars), "1, 3")
            elif roll < 0.45:
                test = self.pick([f"{value} > 50", f"{counters[0]} > 2", f"{counters[-1]} == 1"])
                lines += [f"if ({test}) then", f"  {self.element(counters)} = {value}", "end if"]
            elif self.rarely(0.25):
                lines.append(self.oddity(counters, value))
            else:
                lines.append(f"{self.element(counters)} = {value}  ! note {len(lines)}")
        return lines

    def oddity(self, counters, value):
        return self.pick([
            f"call note({value})", f"call bump({value}, {self.element(counters)})",
            f"if ({value} > 60) cycle", f"if ({value} > 90) exit", f"gain = {value}",
            f"print *, {value}", f"w(1:3) = {value}", f"call bump({value}, t)",
        ])  # fmt: skip

    def bounds(self, outer=()):
        size = self.pick("nm")
        if outer and self.rng.random() < 0.2:
            other = outer[-1]
            return self.pick([f"{other}, m", f"1, {other}", f"{other} - 1, {other} + 2"])
        usual = [f"1, {size}"] * 4 + ["1, 4", f"{size}, 1, -1", f"2, {size} + 1"]
        return self.pick([*usual, f"1, {size}, 2", "1, n, m + 1"])

    def loop(self, counters, body, bounds):
        self.names += 1
        head, inside = f"{counters[-1]} = {bounds}", [f"  {line}" for line in body]
        return self.pick([
            [f"do {head}", *inside, "end do"], [f"do {head}  ! over it", *inside, "enddo"],
            [f"l{self.names}: do {head}", *inside, f"end do l{self.names}"],
            [f"do {self.names} {head}", *inside, f"{self.names} continue"],
        ])  # fmt: skip

    def nest(self, outer, inner):
        first, second = self.pick(["ij", "ij", "ji"])
        between = self.pick([[], [], [], ["t = 2*n"], [f"u = c({first})"], [f"t = t + {first}"]])
        body = self.body([first, second], [line[0] for line in between])
        inner = inner or self.bounds([first])
        return self.loop([first], between + self.loop([first, second], body, inner), outer)

    def pair(self):
        bounds, (first, second) = self.bounds(), self.pick(["ii", "ij"])
        is_passed = self.rng.random() < 0.4
        one = self.body([first]) + [f"v({first}) = {self.value([first], [])}"] * is_passed
        two = [f"c({second}) = v({second}) + 1"] * is_passed + self.body([second])
        between = self.pick([[], [], [], ["r = r + 1"], ["r = r + t"], ["u = c(2)"]])
        return self.loop([first], one, bounds) + between + self.loop([second], two, bounds)

    def run(self, size):
        low = self.rng.randint(0, 3)
        return self.pick([
            *[f"{low + 1}:{size} + {low}"] * 3, *[f"1:{size}"] * 4,
            f"{size} + {low}:{low + 1}:-1", f"{low + 2}:2*{size} + {low}:2",
        ])  # fmt: skip

    def section(self, rank):
        if rank == 2:
            return f"{self.pick('aabp')}({self.run('n')}, {self.run('m')})"
        run, fixed = self.run("n"), self.pick(["1", "2", "m + 1"])
        return self.pick([f"c({run})", f"c({run})", f"a({run}, {fixed})", f"a({fixed}, {run})"])

    def array(self, rank):
        others = [f"twice({self.section(rank)})", "c(2)", "a(2, 2)", "sum(c)", "t"]
        if rank == 2:
            others += [f"spread({self.section(1)}, 2, m)", f"transpose(a(1:m, {self.run('n')}))"]
        else:
            others += [f"c(mod(abs({self.section(1)}), 9))"]
        return f"mod({self.section(rank)} + 2*{self.pick([self.section(rank), *others])}, 101)"

    def where(self, rank, depth=0):
        def block():
            found = [f"{self.section(rank)} = {self.array(rank)}" for _ in range(self.pick([1, 2]))]
            found += self.where(rank, 1) if not depth and self.rng.random() < 0.2 else []
            return [f"  {line}" for line in found]

        lines = [f"where ({self.array(rank)} > 50)  ! the mask", *block()]
        lines += [f"elsewhere ({self.section(rank)} > 20)", *block()] * self.pick([0, 1])
        return lines + ["elsewhere", *block()] * self.pick([0, 1]) + ["end where"]

    def arrays(self):
        rank = self.pick([1, 2])
        plain = f"{self.section(rank)} = {self.array(rank)}"
        grown = f"h = {self.pick([self.array(1), 'c', 'h + 1'])}"
        return self.pick([
            [plain], [plain], [f"if (n > 1) {plain}"], self.where(rank), self.where(rank),
            [f"where ({self.section(rank)} > 30) {plain}"],
            [grown, "r = r + sum(h) + 100*lbound(h, 1) + 1000*size(h)"],
        ])  # fmt: skip

    def text(self, number):
        bounds = self.bounds()
        lines = self.pick([
            lambda: self.nest(bounds, ""), lambda: self.nest(bounds, ""), self.pair, self.arrays,
            lambda: self.nest(bounds, "1, m") + self.nest(bounds, "1, m"), self.arrays,
        ])()  # fmt: skip
        live = [name for name in ["i", "j", "k", "t", "u", "sum(w)"] if self.rng.random() < 0.15]
        lines.append(f"r = {' + 7*'.join(['r', 's', *live])}")
        return HEAD.format(number=number) + "".join(f"  {x}\n" for x in lines) + "end subroutine\n"


def program(seed):
    numbers = range(ROUTINES)
    routines = [Routine(Random(f"{seed} {number}")).text(number) for number in numbers]
    calls = "".join(CALL.format(number=number) for number in numbers)
    return "".join([HELPERS, *routines, MAIN.format(calls=calls)])


def fitting(loops):
    """Return the reshapings that some loops in one block, and those in them, have the form for."""
    found = [("fuse", loop) for loop in loops[:-1]] * 3
    for loop in loops:
        found += [("interchange", loop), ("interchange", loop), ("tile", loop)] * len(loop.loops)
        found += [("split", loop)] * (len(loop.statements) > 3) + fitting(loop.loops)
    return found


def reshaped(project, rng, counts):
    """Return a snapshot in which each routine has had one reshaping tried."""
    chosen = {way: [] for way in WAYS}
    for routine in [each for each in project.routines if each.name[1:].isdigit()]:
        choices = fitting(routine.loops) * 4 + [("loops", routine)]
        way, target = rng.choice(choices)
        chosen[way].append(target)
    change = fortflow.Change()
    for way, targets in chosen.items():
        sizes = rng.choice([[3], [2, 3], [3, 2]]) if way == "tile" else []
        own = fortflow.reshape(targets, way, sizes)
        counts[way] += done(own)
        change += own
    counts.update(each.code for each in change.refusals)
    return project.apply(change)


def printed(gfortran, file):
    flags = ["-O0", "-w", "-fcheck=bounds,do,pointer", "-finit-integer=-777"]
    subprocess.run([gfortran, *flags, "-ffree-line-length-none", file], cwd=file.parent, check=True)
    done = subprocess.run(["./a.out"], cwd=file.parent, capture_output=True, text=True, timeout=60)
    return done.stdout.splitlines() + done.stderr.splitlines()


def faults(seed, folder, counts, gfortran="gfortran"):
    """Return the first line that is printed otherwise, and the refusals of the result check."""
    file, rng = Path(folder, "nests.f90"), Random(seed)
    file.write_text(program(seed))
    before = printed(gfortran, file)
    assert before[-1].split()[0] == f"s{ROUTINES - 1}", before[-9:]
    project = fortflow.Project(file, jobs=1, cache=False, config=False)
    for _ in range(ROUNDS):
        project = reshaped(project, rng, counts)
    project.write(Path(folder, "reshaped.f90"))
    after = printed(gfortran, Path(folder, "reshaped.f90"))
    pairs = zip(before, [*after, ""], strict=False)
    differing = [f"{old} became {new}" for old, new in pairs if old != new]
    return differing[:1] + [str(e) for e in project.refusals if e.code.startswith("result-")]


if __name__ == "__main__":
    total, failed = Counter(), False
    for each in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        with TemporaryDirectory() as scratch:
            for fault in faults(each, sys.argv[3] if sys.argv[3:] else scratch, total):
                print(f"seed {each}: {fault}")
                failed = True
    print(*[f"{count:7,} {name}" for name, count in sorted(total.items())], sep="\n")
    sys.exit(failed)
