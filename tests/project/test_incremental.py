"""What is done again after each kind of edit, and how little one question needs."""

import os
from pathlib import Path

import pytest
from project_runs import MODEL, Run, edit, routine, write

from fortflow.project.errors import InputError
from fortflow.project.module_graph import ModuleGraph
from fortflow.project.summaries import INTERFACES, SKETCHES, Module

ASIDE, BASE, LEAF, MIDDLE, TOP = EVERY_FILE = sorted(set(MODEL) - {"src/extra.h"})


@pytest.fixture
def warm() -> None:
    write(MODEL)
    Run("src").analyzed()


def redone(**settings: object) -> list[str]:
    """Return the files that a cached run analyses again, having checked its answers."""
    run = Run("src", **settings).analyzed()
    files = run.did("declare")
    assert run.did("parse") == files
    assert run.answers() == Run("src", cache=False, **settings).answers()
    return files


def test_a_cold_run_does_everything_once() -> None:
    write(MODEL)
    run = Run("src").analyzed().analyzed()
    assert run.did("read") == run.did("parse") == run.did("declare") == EVERY_FILE
    routines = ["aside", "base::tick", "leaf", "middle::step", "top"]
    assert run.did("chains") == run.did("sketch") == routines
    assert run.did("body") == sorted([*routines, "base", "middle"])
    assert run.trace.counts["effects"] == 1


def test_touching_a_file_redoes_nothing(warm: None) -> None:
    os.utime(BASE, (0, 0))
    assert redone() == []


def test_a_body_redoes_its_own_file_and_reaches_its_callers(warm: None) -> None:
    before = os.stat(BASE)
    edit(BASE, "counter = 1", "spare = 111")
    os.utime(BASE, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone() == [BASE]
    assert Run("src").writes("top") == {"x", "y", "spare"}


def test_effects_are_solved_again_only_if_a_sketch_changed(warm: None) -> None:
    edit(LEAF, "y = 0", "y = 1")
    assert Run("src").analyzed().did("effects") == []
    edit(LEAF, "y = 1", "call another(y)")
    run = Run("src").analyzed()
    assert run.did("effects") == [""]
    assert ("another", 1, 2) in run.program.analyze().missing_routines


def test_a_change_in_the_context_reaches_the_totals() -> None:
    def missing() -> list[str]:
        totals = Run(TOP, context=["src"]).program.analyze()
        return [name for name, *_ in totals.missing_routines]

    write(MODEL)
    assert missing() == []
    os.remove(LEAF)
    assert missing() == ["leaf"]


def test_moving_lines_redoes_no_user(warm: None) -> None:
    edit(BASE, "module base\n", "! A remark.\nmodule base\n\n")
    assert redone() == [BASE]


def test_an_interface_redoes_all_its_users(warm: None) -> None:
    edit(BASE, "spare", "extra")
    assert redone() == [BASE, MIDDLE, TOP]
    edit(MIDDLE, "real :: x", "real, intent(inout) :: x")
    assert redone() == [MIDDLE, TOP]


def test_the_values_of_a_large_array_are_no_part_of_an_interface(warm: None) -> None:
    table = f"integer, parameter :: table(52) = [{'0, ' * 50}1, 2], last = 3"
    edit(BASE, "contains", table + "\ncontains")
    assert redone() == [BASE, MIDDLE, TOP]
    edit(BASE, "1, 2]", "4, 5]")
    assert redone() == [BASE]
    edit(BASE, "last = 3", "last = 4")
    assert redone() == [BASE, MIDDLE, TOP]


def test_an_include_that_changes_goes_or_appears(warm: None) -> None:
    edit("src/extra.h", "2", "y")
    assert redone() == [TOP]
    os.remove("src/extra.h")
    assert redone() == [TOP]
    assert redone() == []
    write({"src/extra.h": ""})
    assert redone() == [TOP]


def test_a_module_that_appears_or_goes(warm: None) -> None:
    write({"src/new.f90": "module absent_module\nend module\n"})
    assert redone() == [ASIDE, "src/new.f90"]
    os.remove(BASE)
    assert redone() == [MIDDLE, TOP]


def test_a_routine_that_appears_redoes_no_caller(warm: None) -> None:
    write({"src/new.f90": "subroutine absent_routine(z)\nend\n"})
    assert redone() == ["src/new.f90"]


def test_two_sets_of_flags_share_the_cache(warm: None) -> None:
    assert redone(defines={"x": "y"}) == EVERY_FILE
    assert redone() == redone(defines={"x": "y"}) == []


def test_other_code_trusts_no_entry(warm: None, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("fortflow.project.cache.code_digest", lambda: b"other")
    assert redone() == EVERY_FILE


def test_an_override_redoes_the_files_that_dispatch() -> None:
    write({
        "src/parent.f90": """
            module parent
              type shape
              contains
                procedure :: draw
              end type
            contains
              subroutine draw(self)
                class(shape) :: self
              end subroutine
              subroutine show(any)
                class(shape) :: any
                call any%draw()
              end subroutine
            end module
        """,
        "src/bystander.f90": "subroutine bystander()\nuse parent\nend\n",
        "src/user.f90": "subroutine user(s)\nuse parent\nclass(shape) s\ncall s%draw()\nend\n",
    })  # fmt: skip
    assert redone() == ["src/bystander.f90", "src/parent.f90", "src/user.f90"]
    write({
        "src/child.f90": """
            module child
              use parent
              integer :: drawn
              type, extends(shape) :: circle
              contains
                procedure :: draw => draw_circle
              end type
            contains
              subroutine draw_circle(self)
                class(circle) :: self
                drawn = 1
              end subroutine
            end module
        """
    })  # fmt: skip
    assert redone() == ["src/child.f90", "src/parent.f90", "src/user.f90"]
    assert Run("src").writes("show") == Run("src").writes("user") == {"drawn"}


def test_a_module_that_replaces_an_intrinsic_one_is_seen() -> None:
    write({
        "src/own.f90": "module omp_lib\ninteger :: k\nend module\n",
        "src/user.f90": "subroutine user()\nuse omp_lib\nk = 1\nend\n",
        "src/zenith.f90": "subroutine zenith()\ncall user()\nend\n",
    })  # fmt: skip
    assert Run("src").analyzed().writes("zenith") == {"k"}


def test_modules_in_a_cycle() -> None:
    write({f"src/{a}.f90": f"module {a}\nuse {b}\nend module\n" for a, b in ["ab", "ba", "ca"]})
    write({"src/d.f90": routine("d")})
    Run("src").analyzed()
    edit("src/b.f90", "end", "integer :: i\nend")
    assert redone() == ["src/a.f90", "src/b.f90", "src/c.f90"]


def test_a_change_travels_up_a_long_chain_of_modules() -> None:
    def top_digest(bottom: bytes) -> bytes:
        modules = [Module(f"m{i}", 1, [f"m{i - 1}"], False, b"", b"") for i in range(5000, 0, -1)]
        modules.append(Module("m0", 1, [], False, bottom, b""))
        return ModuleGraph([("f", each) for each in modules]).digest(b"", ["m5000"], "f", False)

    assert top_digest(b"a") == top_digest(b"a") != top_digest(b"b")


def test_a_warm_question_needs_one_file(warm: None, monkeypatch: pytest.MonkeyPatch) -> None:
    decoded = []
    for codec in (INTERFACES, SKETCHES):

        def noting(data: bytes, decode=codec.decode) -> object:
            decoded.append(decode(data))
            return decoded[-1]

        monkeypatch.setattr(codec, "decode", noting)
    run = Run(MIDDLE, context=["src"])
    assert run.writes("step") == {"x", "counter"}
    assert run.did("parse") == run.did("declare") == [MIDDLE]
    assert run.did("body") == run.did("chains") == ["middle::step"]
    names = {getattr(each, "key", None) or each.name for each in decoded}
    assert names - {"middle::step"} == {"base", "base::tick"}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_cold_question_lowers_only_its_call_tree(jobs: int, eager_workers: None) -> None:
    write(MODEL)
    run = Run(MIDDLE, context=["src"], jobs=jobs)
    assert run.writes("step") == {"x", "counter"}
    assert run.did("parse").count(MIDDLE) == 1
    assert run.did("declare") == [BASE, MIDDLE]
    assert run.did("body") == ["base", "base::tick", "middle::step"]
    assert run.did("chains") == ["middle::step"]
    if jobs == 1:
        assert run.did("parse") == EVERY_FILE


def test_a_file_that_needs_no_other_reads_no_other() -> None:
    write(MODEL)
    run = Run(LEAF, context=["src"])
    assert run.program.includers(LEAF) == []
    [unit] = run.program.load(LEAF).units
    assert unit.liveness is unit.liveness
    assert run.did("read") == [LEAF]
    assert not Path(".fortflow_cache").exists()
    assert set(run.trace.counts.values()) == {1}


def test_a_loaded_file_is_not_lowered_again_by_analyze() -> None:
    write(MODEL)
    run = Run("src")
    run.writes("top")
    run.analyzed()
    assert run.did("parse") == EVERY_FILE
    assert run.did("body").count("top") == run.did("chains").count("top") == 1


def test_a_file_that_changes_under_a_program_is_an_error(warm: None) -> None:
    program = Run("src").analyzed().program
    edit(LEAF, "leaf", "twig")
    with pytest.raises(InputError, match=r"leaf\.f90: .* changed during the analysis"):
        program.load(LEAF)


def test_the_tally_after_an_edit_is_that_of_a_cold_run() -> None:
    write({
        "calls/apply.f90": "subroutine apply(f)\ncall f(x)\nreturn\ncall never()\nend\n",
        "calls/giver.f90": "subroutine giver()\nexternal lost\ncall apply(lost)\ncall odd()\nend\n",
        "calls/odd.f90": "recursive subroutine odd()\ncall even()\nend\n",
        "calls/even.f90": "recursive subroutine even()\ncall odd()\ncontinue\nend\n",
    })  # fmt: skip
    Run("calls").analyzed()
    edit("calls/even.f90", "continue", "call gone()\ncall gone()\ncall lost()")
    totals = Run("calls").program.analyze()
    assert totals.missing_routines == [("gone", 2, 3), ("lost", 1, 3)]
    assert totals == Run("calls", cache=False).program.analyze()
