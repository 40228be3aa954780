"""A large generic resolves alike before and after its specifics are indexed."""

from fortflow.semantics.specifics import FEW_CALLS, FEW_SPECIFICS
from marked_fortran import check

DUMMIES = {
    "of_logical": "logical :: x",
    "of_integer": "integer :: x",
    "of_real": "real :: x",
    "of_vector": "real :: x(:)",
    "of_text": "character(*) :: x",
    "of_base": "class(base) :: x",
    "of_other": "type(other) :: x",
    "of_any": "class(*) :: x(:, :)",
    "of_procedure": "procedure(of_real) :: x",
}


def test_each_kind_of_argument_finds_its_specific():
    assert len(DUMMIES) > FEW_SPECIFICS
    procedures = [f"subroutine {name}(x); {dummy}; end" for name, dummy in DUMMIES.items()]
    calls = """
        call g(.true.)     !@ calls: of_logical
        call g(1)          !@ calls: of_integer
        call g(x=1.0)      !@ calls: of_real
        call g([1.0])      !@ calls: of_vector
        call g('a')        !@ calls: of_text
        call g(c)          !@ calls: of_base
        call g(x=o)        !@ calls: of_other
        call g(table)      !@ calls: of_any
        call g(of_real)    !@ calls: of_procedure
        call g(orphan)     !@ calls: of_base ?
        call g((1., 2.))   !@ calls: ?"""
    check(f"""
        module m
        use lost, only: unseen
        type base; end type
        type, extends(base) :: child; end type
        type, extends(unseen) :: stray; end type
        type other; end type
        interface g
        module procedure {", ".join(list(DUMMIES)[:5])}
        module procedure {", ".join(list(DUMMIES)[5:])}
        end interface
        contains
        {(chr(10) + " " * 8).join(procedures)}
        subroutine s(c, o, table, orphan)
        type(child) :: c
        type(other) :: o, table(2, 2)
        type(stray) :: orphan
        {calls * (FEW_CALLS // calls.count("call ") + 2)}
        end
        end
    """)
