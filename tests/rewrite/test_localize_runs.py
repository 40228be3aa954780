"""A program prints the same before and after its routines are copied."""

import re

import pytest
from localize_programs import LAYOUTS, Sources

import fortflow

pytestmark = pytest.mark.usefixtures("gfortran")


def localized(sources: Sources, *names: str) -> str:
    """Return the new text of the last file, after checking that a second run changes nothing."""
    project = sources.project()
    change = fortflow.localize([call for name in names for call in project.calls(name)])
    assert change.refusals == []
    text = sources.check(project, change)
    again = sources.project()
    assert not fortflow.localize([call for name in names for call in again.calls(name)])
    return text


def defined(text: str) -> list[str]:
    return re.findall(r"(?m)^(?!\s*(?:end|!)).*\b(?:subroutine|function) (\w+)", text)


MAIN = "\nprogram p\nuse user\ncall go()\nend program"
LIBRARY = """
    module kinds
    integer, parameter :: wp = kind(1d0)
    end module
    module lib
    use kinds
    implicit none
    private
    public :: work, total, twice
    integer, parameter :: n = 2, unused = 7
    real(wp), parameter :: scale(n) = [1.5_wp, 2.5_wp]
    real(wp) :: total = 0
    interface twice
    module procedure twice_i, twice_r
    end interface
    contains
    ! Adds to the total.
    subroutine work(x)
    real(wp), intent(in) :: x ! the amount
    total = total + half(x) * scale(n) + fact(3)
    call show()
    contains
    subroutine show()
    print *, total, twice(n)
    end subroutine
    end subroutine work
    real(wp) function half(x)
    real(wp), intent(in) :: x
    half = x / n
    end function half
    recursive integer function fact(k) result(r)
    integer, intent(in) :: k
    r = 1
    if (k > 1) r = k * fact(k - 1)
    end function
    integer function twice_i(k)
    integer, intent(in) :: k
    twice_i = 2 * k
    end function
    real function twice_r(x)
    real, intent(in) :: x
    twice_r = 2 * x
    end function
    end module
"""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_helpers_and_constants_are_copied_and_state_is_shared(tmp_path, layout):
    user = """
        module user
        contains
        subroutine go()
        use lib, only: work, total
        call work(1d0)
        call work(2d0)
        print *, total
        end subroutine
        end module
    """
    text = localized(Sources(tmp_path, [LIBRARY, user + MAIN], layout), "work")
    assert sorted(defined(text)) == ["fact", "go", "half", "show", "twice_i", "work"]
    assert "! Adds to the total." in text and "! the amount" in text
    assert "unused" not in text and "only: work" not in text


def test_the_names_of_the_new_host_capture_nothing(tmp_path):
    user = """
        module user
        use lib, only: work
        private :: work
        integer :: n = 40, half = 3, wp = 1, total = 9, fact = 2
        real :: scale = 8
        contains
        subroutine go()
        call work(1d0)
        print *, n, half, wp, total, scale, fact
        end subroutine
        end module
    """
    text = localized(Sources(tmp_path, [LIBRARY, user + MAIN]), "work")
    assert {"work", "half_local", "fact_local"} <= set(defined(text))


@pytest.mark.parametrize(
    ("use", "call", "copy"),
    [
        ("use lib", "call work(1d0)", "work_local"),
        ("use lib, only: job => work", "call job(1d0)", "work"),
        ("use lib, job => work", "call job(1d0)", "work"),
        ("use lib, only: twice", "print *, twice(2.0), twice(3)", "twice_r"),
    ],
)
def test_each_way_to_import(tmp_path, use, call, copy):
    user = f"module user\ncontains\nsubroutine go()\n{use}\n{call}\nend subroutine\nend module"
    text = localized(Sources(tmp_path, [LIBRARY, user + MAIN]), "work", "twice")
    assert copy in defined(text)


def test_users_of_the_module_see_what_they_saw(tmp_path):
    user = """
        module user
        use lib, only: work
        contains
        subroutine go()
        call work(1d0)
        end subroutine
        end module
    """
    main = """
        program p
        use user
        use lib
        half = 1
        n = 2
        call go()
        call work(3d0)
        end
    """
    sources = Sources(tmp_path, [LIBRARY, user, main])
    project = sources.project()
    sources.check(project, fortflow.localize(project.routine("go").calls()))
    assert "call work_local(1d0)" in sources.paths[1].read_text()


EXTERNALS = """
    subroutine outer(a, n)
    dimension a(n)
    common /c/ count
    data step /2.0/
    do 10 i = 1, n
    x = sqrt(a(i)) + norm(i)
    a(i) = x * step
    10 continue
    count = count + 1
    call tick
    end
    function norm(k)
    norm = k + 1
    end
    subroutine tick
    save m
    data m /0/
    m = m + 1
    print *, m
    end
"""


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rule", ["", "implicit none", "implicit integer (a-z)"])
def test_an_external_keeps_its_implicit_names(tmp_path, layout, rule):
    main = f"""
        program p
        {rule}
        real b(2, 2), count, sqrt
        integer i, x, tick
        external outer
        common /c/ count
        b = 4
        count = 0
        x = 7
        tick = 5
        sqrt = 3
        do i = 1, 2
        call outer(b(1, i), 2)
        end do
        print *, b, x, count, tick, sqrt
        end
    """
    text = localized(Sources(tmp_path, [EXTERNALS, main], layout), "outer")
    assert defined(text) == ["outer", "norm"]


@pytest.mark.parametrize(
    "declaration",
    [
        "integer norm, j",
        "integer, external :: norm",
        "interface\ninteger function norm(k)\nend function\nend interface",
        "",
    ],
)
def test_declarations_of_an_external_go(tmp_path, declaration):
    user = f"module user\ncontains\nsubroutine go()\n{declaration}\nprint *, norm(2)\nend\nend"
    assert defined(localized(Sources(tmp_path, [EXTERNALS, user + MAIN]), "norm")) == ["go", "norm"]


def test_an_external_that_uses_the_new_host(tmp_path):
    user = """
        module user
        integer :: k = 4
        integer, private :: j = 1
        contains
        subroutine go()
        call bump()
        print *, k, j
        end subroutine
        end module
        subroutine bump()
        use user
        j = 3
        k = k + j
        end
    """
    assert defined(localized(Sources(tmp_path, [user + MAIN]), "bump")) == ["go", "bump", "bump"]


def test_mutual_recursion(tmp_path):
    pair = """
        recursive subroutine ping(k)
        print *, k
        if (k > 0) call pong(k - 1)
        end
        recursive subroutine pong(k)
        external ping
        call ping(k)
        end
    """
    text = localized_main(Sources(tmp_path, [pair, "call ping(2)\nend"]))
    assert defined(text) == ["ping", "pong"]


def localized_main(sources: Sources) -> str:
    project = sources.project()
    change = fortflow.localize(project.routine("main").calls())
    assert change.refusals == []
    return sources.check(project, change)


def test_every_configuration(tmp_path):
    library = """
        module lib
        integer :: seen = 3
        integer, parameter, private :: extra = 5
        contains
        subroutine work(k)
        #ifdef MORE
        k = k + seen + extra
        call hidden(k)
        #else
        k = k + 1
        #endif
        !$ k = k + 100
        end subroutine
        subroutine hidden(k)
        k = 2 * k
        end subroutine
        end module
    """
    main = "use lib, only: work\nk = 1\ncall work(k)\nprint *, k\nend"
    sources = Sources(tmp_path, [library, main], suffix=".F90")
    sources.configurations = [[], ["-DMORE", "-fopenmp"]]
    assert "#ifdef MORE" in localized_main(sources)


def test_operators_are_imported(tmp_path):
    library = """
        module lib
        interface operator(.plus.)
        module procedure plus
        end interface
        contains
        integer function plus(a, b)
        integer, intent(in) :: a, b
        plus = a + b
        end function
        subroutine work()
        print *, 1 .plus. 2
        end subroutine
        end module
    """
    localized_main(Sources(tmp_path, [library, "use lib, only: work\ncall work()\nend"]))


@pytest.mark.parametrize(
    "main",
    [
        "program p; external norm; print *, norm(1); end",
        "print *, norm(1)\ngoto 9\nprint *, 0\n9 end",
        "f(k) = norm(k)\nprint *, f(1)\nend",
        "print *, norm(1)\ncall s()\ncontains\nsubroutine s()\nreal norm\nnorm = 3\nend\nend",
        "external norm\nprint *, norm(1), kind(loc(norm))\nend",
        "block\ninteger norm\nprint *, norm(1)\nend block\nend",
        "print *, norm(1)\n#ifdef A\nprint *, norm(2)\n#endif\nend",
    ],
)
def test_awkward_callers(tmp_path, main):
    sources = Sources(tmp_path, [EXTERNALS, main], suffix=".F90")
    project = sources.project()
    change = fortflow.localize(project.calls("norm")[1:])
    assert change.refusals == []
    sources.check(project, change)


def test_includes_and_old_constants(tmp_path):
    (tmp_path / "rules.h").write_text("      implicit real*8 (a-h)\n")
    library = """
        module lib
        private n, m
        integer n, m
        parameter (n = 2, m = n + 1)
        contains
        subroutine work()
        include 'rules.h'
        a = 1d0 / m
        k = 2.5
        print *, a, k
        end subroutine
        end module
    """
    main = "use lib\nimplicit none\nreal a, k, n\na = 0\ncall work()\nprint *, a\nend"
    localized_main(Sources(tmp_path, [library, main], "fixed fixed lf"))
