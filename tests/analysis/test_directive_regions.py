"""What directives declare, govern and make private, with every branch read."""

from textwrap import dedent

import pytest

from fortflow.analysis.accesses.builder import build_body
from fortflow.analysis.accesses.modes import KILL, READ
from fortflow.analysis.directives import sharing
from fortflow.analysis.directives.regions import Regions, enclosing
from fortflow.semantics import symbols as sym
from fortflow.semantics.interfaces import module_interface
from fortflow.semantics.lookup import find
from fortflow.semantics.procedure_directives import has_variant, procedure_attributes
from fortflow.semantics.symbols import Library
from fortflow.semantics.units import declare_file
from fortflow.source.reader import Options, read_source
from fortflow.syntax.parser import parse
from marked_fortran import check


def last_scope(text, defines=None, every_build=True):
    options = Options(defines or {}, every_branch=True)
    tree = parse(read_source("a.F90", dedent(text).encode(), options, lambda _: None).lines)
    modules = [unit for unit in tree.units if unit.kind == "module"]
    interfaces = {unit.name.name: [("a", module_interface(tree, unit))] for unit in modules}
    return declare_file(tree, "a", Library(interfaces, every_build))[-1]


def routine(lines):
    return "subroutine s\n" + "\n".join(lines.split(" | ")) + "\nend\n"


def places(lines, defines):
    """For each statement that sets `x`: its regions from the outside in, then `^` if it is held."""
    scope = last_scope(routine(lines), defines)
    regions, found = Regions(scope, scope.unit), []
    for index, stmt in enumerate(scope.unit.body):
        if stmt.line.text.startswith(("x =", "do x")):
            names = [each.name for each in enclosing(regions.inside[index]) if each.directive]
            found.append(", ".join(names[::-1]) + "^" * bool(regions.holding(index)))
    return found


LOOP = "do x = 1, n | end do"
REGIONS = {
    f"!$omp parallel | !$omp do | {LOOP} | x = 1 | !$omp end parallel | x = 2": [
        *("parallel, do^", "parallel", ""),
    ],
    f"!$omp parallel | !$omp parallel do | {LOOP} | !$omp end parallel | x = 1": [
        *("parallel, parallel do^", ""),
    ],
    f"!$acc data | !$acc kernels loop | {LOOP} | !$acc end kernels | x = 1 | !$acc end data": [
        *("data, kernels loop^", "data"),
    ],
    "!$omp atomic | x = 1 | x = 2 | !$omp atomic capture | x = 3 | x = 4 | !$omp end atomic": [
        *("atomic^", "", "atomic", "atomic"),
    ],
    "!$omp task | block | x = 1 | end block | x = 2": ["task", ""],
    "if (c) then | !$omp single | x = 1 | else | x = 2 | end if": ["single", ""],
    f"!$omp do collapse(2) | do x = 1, n | do x1 = 1, n | {LOOP} | end do | end do": [
        *("do^", "do^", "do"),
    ],
    f"!$acc loop tile(8, *) | do x = 1, n | {LOOP} | end do": ["loop^", "loop^"],
    f"!DIR$ IVDEP | !OCL NOVREC | {LOOP} | x = 1": ["ivdep, novrec^", ""],
    f"!$cuf kernel do(2) <<<*,*>>> | do x = 1, n | {LOOP} | end do": ["kernel do^"] * 2,
    "!$omp new | x = 1 | x = 2 | !$omp end new | x = 3": ["new^", "new", ""],
    "!$acc data | !$omp target data | x = 1 | !$acc end data | !$omp end target data | x = 2": [
        *("data, target data", ""),
    ],
    f"#ifdef A | !$omp parallel do | #else | !$acc parallel loop | #endif | {LOOP} | x = 1": [
        *("parallel do, parallel loop^", ""),
    ],
    "!$omp parallel | #ifdef A | !$omp parallel if(c) | #else | !$omp parallel | #endif | x = 1"
    " | !$omp end parallel | x = 2 | !$omp end parallel | x = 3": [
        *("parallel, parallel, parallel", "parallel", ""),
    ],
    "!$acc data | !$acc data | #ifdef A | !$acc end data | #else | x = 1 | !$acc end data | #endif"
    " | x = 2 | !$acc end data | x = 3": ["data, data", "data", ""],
    f"!$omp do | #ifdef A | {LOOP} | #else | {LOOP} | #endif | {LOOP}": ["do^", "do^", ""],
    f"#ifdef A | !$omp do | #else | x = 1 | #endif | {LOOP}": ["do", "do^"],
}


@pytest.mark.parametrize("defines", [{}, {"A": "1"}], ids=["plain", "A"])
@pytest.mark.parametrize("lines", REGIONS)
def test_regions(lines, defines):
    assert places(lines, defines) == REGIONS[lines]


def copied(lines):
    scope = last_scope(routine(f"common /c/ u, v | {lines} | do i = 1, n | end do"))
    nest = Regions(scope, scope.unit).inside[-1]
    return "".join(name for name in "abiuv" if sharing.copying_region(nest, name))


def test_what_is_private():
    assert copied("!$omp parallel do private(a, /c/)") == "aiuv"
    assert copied("!$omp parallel do default(firstprivate) shared(b, u)") == "aiv"
    assert copied("!$omp do reduction(max: b(1:a))") == "bi"
    assert copied("!$omp metadirective when(user={condition(a>0)}: do private(b))") == "bi"
    assert copied("!$omp critical") == ""


def test_a_clause_that_only_some_configurations_have():
    assert copied("!$omp do & | #ifdef A | !$omp private(a) & | #endif | !$omp private(b)") == "abi"


def test_what_moves():
    def moved(line):
        scope = last_scope(routine(f"common /c/ u | {line}"))
        return {each.name: each.action for each in sharing.mapped(scope, scope.unit.body[0])}

    keeps, to, back = sharing.KEEPS, sharing.TO_DEVICE, sharing.FROM_DEVICE
    assert moved("!$acc data copyin(a%b, /c/) create(d) async(q)") == {
        **{"a": keeps | to, "u": keeps | to, "d": keeps},
    }
    assert moved("!$omp target map(a) map(always, from: b)") == {
        **{"a": keeps | to | back, "b": keeps | back},
    }
    assert moved("!$acc exit data copyout(a)") == {"a": back | sharing.RELEASES}
    assert moved("!$acc update self(a) device(b)") == {"a": back, "b": to}


def test_attributes_come_through_interfaces():
    scope = last_scope("""
        module m
          common /c/ a, b
          real :: d, e
        #ifdef _OPENMP
          !$omp threadprivate(/c/, undeclared)
        #endif
          !$acc declare create(d)
          !$omp declare target(named)
          interface generic
            module procedure base
          end interface
        contains
          subroutine named
          end
          subroutine marked
            !$acc routine seq
          end
          subroutine base
            !$omp declare variant(marked) match(construct={parallel})
          end
        end
        subroutine s
          use m
        end
    """)

    def having(bit, names, attributes=lambda symbol: symbol.attributes):
        return [name for name in names.split() if attributes(find(scope, name)) & bit]

    assert having(sym.THREADPRIVATE, "a b d e undeclared") == ["a", "b", "undeclared"]
    assert having(sym.ON_DEVICE, "a d e") == ["d"]
    assert having(sym.ON_DEVICE, "named marked base", procedure_attributes) == ["named", "marked"]
    assert having(sym.VARIANT, "named marked base", procedure_attributes) == ["base"]
    assert has_variant(scope, "generic") and not has_variant(scope, "marked")


def test_questions_read_clauses_and_keep_the_serial_meaning():
    check("""
        subroutine s(a, n, y)
          real :: a(n)
          lo = 1                             !@ low
          k = 2                              !@ step
          t = 0
          !$acc update self(a(lo:n))         !@ defs lo: low
          !$omp parallel do linear(j:k)      !@ defs k: step
          do i = 1, n
          end do
          !$omp parallel private(t)
          t = 1                              !@ inner
          !$omp end parallel
          y = t                              !@ defs t: inner
        end
    """)


def is_exposed(lines, name, every_build=True):
    """Tell whether some path reads the value that the variable has on entry."""
    body = build_body(last_scope(routine(lines), every_build=every_build))
    reached = [body.entry]
    for number in reached:
        block = body.blocks[number]
        modes = [x.mode for x in block.events if x.name == name and x.mode & (READ | KILL)]
        if modes and modes[0] & READ:
            return True
        reached += [] if modes else [each for each in block.successors if each not in reached]
    return False


@pytest.mark.parametrize(
    "lines",
    [
        "!$omp parallel private(t) | t = 1 | !$omp end parallel | y = t",
        "common /c/ t | !$omp parallel private(/c/) | t = 1 | !$omp end parallel | y = t",
        "!$omp parallel do | do t = 1, 2 | end do | y = t",
        "!$acc serial | t = 1 | !$acc end serial | y = t",
        "!$omp task firstprivate(t) | t = 1 | !$omp end task",
        "!$acc enter data copyin(t) | t = 1",
    ],
)
def test_rewrites_see_the_value_outside_a_copy(lines):
    assert is_exposed(lines, "t")
    assert not is_exposed(lines, "t", every_build=False)


def test_a_copy_is_still_set_for_its_own_region():
    assert not is_exposed("!$omp parallel private(t) | t = 1 | y = t | !$omp end parallel", "t")
    assert not is_exposed("!$omp critical | t = 1 | !$omp end critical | y = t", "t")


def test_a_clause_declares_no_name_that_only_another_build_has():
    scope = last_scope(routine("implicit none | integer n | !$omp parallel if(n > limit)"))
    assert [access.name for access in build_body(scope).accesses] == ["n"]
    assert find(scope, "limit") is None
