"""A copy has another address than its original, and the types that it defines are others."""

import pytest
from localize_programs import Sources

import fortflow

pytestmark = pytest.mark.usefixtures("gfortran")

HOOKS = """
    module lib
    private
    public :: attach, again, hook, is_attached
    procedure(helper), pointer :: hook
    contains
    subroutine helper()
    print *, 'helper'
    end subroutine
    subroutine keep(given)
    procedure(helper) :: given
    hook => given
    end subroutine
    subroutine attach()
    call keep(helper)
    end subroutine
    recursive subroutine again()
    hook => again
    end subroutine
    logical function is_attached()
    is_attached = {}
    end function
    end module
    """
HOLDER = """
    module lib
    contains
    subroutine visit(held)
    class(*), allocatable :: held
    type note
    integer :: count
    end type
    if (.not. allocated(held)) allocate(held, source=note(1))
    select type (held)
    type is (note)
    print *, held%count
    end select
    end subroutine
    end module
    """
SIZED = """
    module lib
    private :: extent
    contains
    pure integer function extent(n)
    integer, intent(in) :: n
    extent = n + 1
    end function
    subroutine work(n)
    integer, intent(in) :: n
    {}
    end subroutine
    end module
    """


def localized(tmp_path, library, user, name):
    sources = Sources(tmp_path, [library, user])
    project = sources.project()
    change = fortflow.localize(project.calls(name))
    if change:
        sources.check(project, change)
    return [each.code for each in change.refusals]


@pytest.mark.parametrize("name", ["attach", "again"])
@pytest.mark.parametrize(
    ("test", "codes"),
    [("associated(hook)", []), ("associated(hook, helper)", ["localize-identity"])],
)
def test_an_address_is_handed_out_only_if_nothing_compares_it(tmp_path, name, test, codes):
    user = f"program p\nuse lib\ncall {name}()\nprint *, is_attached()\nend"
    assert localized(tmp_path, HOOKS.format(test), user, name) == codes


def test_a_type_of_its_own_in_a_polymorphic_variable(tmp_path):
    user = "program p\nuse lib\nclass(*), allocatable :: x\ncall visit(x)\nend"
    assert localized(tmp_path, HOLDER, user, "visit") == ["localize-identity"]


@pytest.mark.parametrize(
    "body",
    [
        "character(extent(n)) :: c\nprint *, len(c)",
        "block\nreal :: a(extent(n))\nprint *, size(a)\nend block",
    ],
)
@pytest.mark.parametrize(
    ("user", "codes"),
    [
        ("program p\nuse lib\ncall work(1)\nend", ["localize-call-form"]),
        (
            "module u\nuse lib\ncontains\nsubroutine s\ncall work(1)\nend\nend\nuse u\ncall s\nend",
            [],
        ),
    ],
)
def test_a_private_function_in_a_declaration_needs_a_module(tmp_path, body, user, codes):
    assert localized(tmp_path, SIZED.format(body), user, "work") == codes


def test_a_saved_procedure_pointer_is_state(tmp_path):
    body = "procedure(real), pointer :: p => null()\nprint *, associated(p)\np => sqrt"
    library = SIZED.format(f"intrinsic sqrt\n{body}")
    user = "program p\nuse lib\ncall work(1)\nend"
    assert localized(tmp_path, library, user, "work") == ["localize-state"]


@pytest.mark.parametrize(
    ("rewrite", "code"),
    [(fortflow.localize, "localize-cycle"), (fortflow.inline, "inline-recursive")],
)
def test_a_routine_that_names_an_entry_of_its_caller(tmp_path, rewrite, code):
    callee = "subroutine f(i)\nif (i < 0) call late(i)\nend"
    project = Sources(
        tmp_path, [callee, "subroutine s(i)\ncall f(i)\nentry late(i)\nend"]
    ).project()
    assert [each.code for each in rewrite(project.calls("f")).refusals] == [code]
