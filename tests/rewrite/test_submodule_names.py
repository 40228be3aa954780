"""A submodule sees all the names of its ancestors, so a new one there must be new to it too."""

import pytest
from localize_programs import Sources

import fortflow

pytestmark = pytest.mark.usefixtures("gfortran")

TOP = """
    module tools
    contains
    subroutine scale(x)
    x = x * 4
    end subroutine
    end module
    module m
    interface
    module subroutine step(x)
    real :: x
    end subroutine
    end interface
    end module
    submodule (m) upper
    contains
    subroutine work(x)
    use tools, only: scale
    call scale(x)
    x = x + 2
    end subroutine
    end submodule
    """
BELOW = """
    submodule (m:upper) middle
    end submodule
    submodule (m:middle) lower
    contains
    module procedure step
    {}
    call work(x)
    call {}(x)
    end procedure
    end submodule
    subroutine {}(x)
    x = x + 1
    end subroutine
    program p
    use m
    x = 1
    call step(x)
    print *, x
    end
    """


def test_a_copy_does_not_capture_a_name_below(tmp_path):
    sources = Sources(tmp_path, [TOP, BELOW.format("", "scale", "scale")])
    project = sources.project()
    sources.check(project, fortflow.localize(project.routine("work").calls()))


def test_copies_in_two_submodules_have_two_names(tmp_path):
    sources = Sources(tmp_path, [TOP, BELOW.format("use tools", "scale", "other")])
    project = sources.project()
    sources.check(project, fortflow.localize(project.calls("scale")))


def test_outline_refuses_a_name_that_is_used_below(tmp_path):
    sources = Sources(tmp_path, [TOP, BELOW.format("", "part", "part")])
    project = sources.project()
    region = project.region(sources.paths[0], 19, 19)
    assert [each.code for each in fortflow.outline(region, "part").refusals] == ["outline-name"]
    sources.check(project, fortflow.outline(region, "piece"))
