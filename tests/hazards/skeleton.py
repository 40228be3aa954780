"""The one program that every hazard is put into.

A line `{slot}` is left out unless a hazard fills it, and a line `{slot} text` holds that text
unless a hazard replaces it. Each rewrite finds work here: a call, a region, a parallel loop,
dummies without INTENT, an unused variable, import and routine, and two implied DOs.
"""

import re
from textwrap import dedent

STATE = """\
module state
  implicit none
  integer, parameter :: n = 8
  integer :: total = 0, bias = 1, spare = 5
  {state}
end module state
"""

LIB = """\
module lib
  use state
  implicit none
  private :: helper
  {lib}
contains
  {step_above}
  {step_header} subroutine step(x, y)
    {step_uses}
    {step_dummies} integer :: x, y
    {step_t} integer :: t
    integer :: k
    integer, parameter :: table(n) = (/(3*k, k = 1, n)/)
    {step_locals}
    t = 2*x + bias
    {step}
    {step_last} y = y + t + table(modulo(int(x), 8) + 1)
    {step_end}
  end subroutine step
  {step_below}
  subroutine helper(z)
    integer, intent(inout) :: z
    z = z + 1000
  end subroutine helper
  {lib_routines}
end module lib
"""

RUN = """\
  {header} subroutine run(a, b)
    use state, only: spare
    {uses}
    {dummies} integer :: a(n), b(n)
    integer :: i, u, v, idle
    {s} integer :: s
    {w} integer :: w(n)
    {locals}
    v = 2
    {before}
    !<
    u = v + 1
    {fill} w = (/(2*i, i = 1, n)/)
    {padding}
    {above}
    {opener} do i = 1, n
      {first} s = a(i) + w(i) + u
      {body}
      {call} call step(s, b(i))
    end do
    {below}
    a(1) = a(2) + u
    !>
    {after}
    print *, a, b
    {end}
  end subroutine run
"""

WORK = """\
module work
  use state, only: n, total, bias
  {work_uses} use lib, only: step
  implicit none
  {work}
contains
@RUNS
end module work
"""

MAIN = """\
{main_above}
program main
  use state
  use work
  {main_uses}
  implicit none
  integer :: p(n + 1), q(n + 1)
  {main_locals}
  p = (/3, 1, 4, 1, 5, 9, 2, 6, 5/)
  q = 10*p
  {main_before}
@CALLS
  {main_after}
  print *, p, q, total
end program main
"""

CALL = "  {main_call} call run(p, q)\n"
SLOT = re.compile(r"^( *)\{(\w+)\} ?(.*)\n", re.MULTILINE)
SLOTS = {"top", *(each[2] for each in SLOT.finditer(STATE + LIB + RUN + WORK + MAIN + CALL))}
# What the copy named `plain` goes without, so that it differs from the others only by the hazard.
REGION = {"s", "above", "opener", "first", "body", "below"}
# Where a hazard cuts the copies short, this keeps them worth folding.
PADDING = """
    w(1) = mod(a(3)*u + w(2), 7)
    w(2) = max(w(1), b(2)/9)
    b(3) = b(3) - w(1)*w(2)
    w(3) = abs(a(4) - u)
    b(4) = min(b(4), 50 + w(3))
    """


def filled(template, slots):
    def fill(slot):
        indent, name, default = slot.groups()
        text = dedent(slots.get(name, default)).strip("\n")
        return "".join(f"{indent}{line}\n" for line in text.splitlines())

    return SLOT.sub(fill, template)


def laid_out(text, fixed):
    """Put cpp lines and sentinels in column 1, and there too what follows a `|`."""
    lines = []
    for line in text.splitlines():
        bare = line.lstrip()
        if bare.startswith(("#", "|")) or (fixed and bare.startswith("!")):
            lines.append(bare.removeprefix("|"))
        else:
            lines.append(" " * 6 * fixed + line)
    return "\n".join(lines) + "\n"


def units(slots, repeats):
    """Return the text of each unit by name. With `repeats`, there are three copies of `run`."""
    copies = {"run": slots}
    if repeats:
        slots = slots | {"padding": PADDING}
        plain = {name: text for name, text in slots.items() if name not in REGION}
        copies = {"run": slots, "again": slots, "plain": plain}

    def each_copy(template):
        return "".join(re.sub(r"\brun\b", name, filled(template, s)) for name, s in copies.items())

    return {
        "state": filled(STATE, slots),
        "lib": filled(LIB, slots),
        "work": filled(WORK, slots).replace("@RUNS\n", each_copy(RUN)),
        "main": filled(MAIN, slots).replace("@CALLS\n", each_copy(CALL)),
    }


class Hazard:
    """What fills the slots, how the program is then built, and what is asked of a rewrite."""

    def __init__(
        self,
        name,
        *,
        may_refuse="",  # the rewrites that need not go through; all others must
        serial=False,  # the loop has a recurrence or a directive in some build: it gets no new one
        keeps="",  # a pattern that each result must match
        never="",  # and one that none may
        builds=None,  # the flags of each configuration; by default, those that the text asks for
        known=False,  # a compile database tells fortflow the flags, of which it else gets only -D
        suffix=".F90",
        apart=False,  # each unit has a file of its own, which starts with the slot `top`
        unnamed="",  # the units whose files are not on the command line
        files=None,  # more files, never named. Sources among them are compiled first
        real_threads=False,  # simulated ones share their THREADPRIVATE variables
        **slots,
    ):
        assert slots.keys() <= SLOTS, f"{name} fills {slots.keys() - SLOTS}"
        self.name, self.slots, self.suffix = name, slots, suffix
        self.may_refuse, self.serial = set(may_refuse.split()), serial
        self.keeps, self.never = keeps, never
        self.apart, self.unnamed = apart or bool(unnamed), unnamed.split()
        self.files = {name: dedent(text).lstrip("\n") for name, text in (files or {}).items()}
        self.known, self.real_threads = known, real_threads
        self.text = "\n".join([*slots.values(), *self.files.values()])
        switches = {"OTHER": "-DOTHER", r"!\$(omp| )": "-fopenmp", r"!\$acc": "-fopenacc"}
        asked = [flag for pattern, flag in switches.items() if re.search(pattern, self.text)]
        self.builds = builds or ["", *asked]

    def program(self, repeats=False):
        """Return the text of each file by name, in the order of compilation."""
        texts = units(self.slots, repeats)
        if not self.apart:
            texts = {"model": "".join(texts.values())}
        top, fixed = filled("{top}\n", self.slots), self.suffix.lower() == ".f"
        return self.files | {
            name + self.suffix: laid_out(top + text, fixed) for name, text in texts.items()
        }

    def named(self):
        names = ["state", "lib", "work", "main"] if self.apart else ["model"]
        return [name + self.suffix for name in names if name not in self.unnamed]
