"""The draft, asked as a planner asks it."""

import pytest
from engine_files import in_an_empty_folder, project_of, refusal  # noqa: F401

from fortflow.edit.draft import Draft
from fortflow.edit.edits import DECLARATION, Refused
from fortflow.edit.imports import Import
from fortflow.edit.rows import code
from fortflow.edit.splice import ordered, splice


class Drafted:
    """A draft for one file, whose lines are given parted by `|`."""

    def __init__(self, text, name="a.F90", **headers):
        self.text = text.replace("|", "\n") + "\n"
        for header, lines in headers.items():
            with open(f"{header}.h", "w") as file:
                file.write(lines.replace("|", "\n") + "\n")
        program = project_of({name: self.text})._program.whole
        self.draft, self.file = Draft(program), program.load(name)
        self.units = {each.body.unit.name.name: each for each in self.file.units}

    def names(self, unit="s"):
        return self.draft.names(self.units[unit])

    def additions(self, unit="s"):
        return self.draft.additions(self.file, self.units[unit].body.unit)

    def result(self):
        text = splice(self.text, ordered(self.text, self.draft.edits()))
        return "|".join(line.strip() for line in text.splitlines())


ASKED = {
    "use": lambda d, unit: d.additions(unit).use("u", [Import("new", "u")]),
    "top": lambda d, unit: d.additions(unit).insert(
        d.additions(unit).needed(d.additions(unit).points.top, "it"), DECLARATION, [code("top")]
    ),
    "last": lambda d, unit: d.additions(unit).declare("last", [code("last")]),
    "run": lambda d, unit: d.additions(unit).run_first(d.units[unit].scope, [code("run")]),
}
HEADERS = {"rules": "implicit none", "locals": "real w", "both": "real w|w = 1", "work": "x = 1"}


# In each, `<use>` and the like stand where that is to be added.
@pytest.mark.parametrize(
    "text",
    [
        "subroutine s|<use>|<top>|<last>|<run>|end",
        "subroutine s|use m|<use>|implicit none|<top>|real x|<last>|<run>|! why|x = 1|end",
        "subroutine s|<use>|parameter (k = 4)|implicit real(k) (a)|<top>|<last>|<run>|a = 1|end",
        "subroutine s|<use>|<top>|real x|<last>|f(x) = x|<run>|x = f(x)|data y /1./|end",
        "subroutine s|<use>|<top>|f(x) = x|real y|<last>|g(x) = y|<run>|y = g(1.)|end",
        "subroutine s|<use>|<top>|f(x) = x|#ifdef A|real y|#endif|<last>|<run>|y = f(1.)|end",
        "subroutine s|<use>|<top>|1 format (a)|entry e|<last>|<run>|x = 1|entry g|<run>|end",
        "subroutine s|<use>|<top>|type t|real x|end type|<last>|<run>|!$omp barrier|end",
        "subroutine s|<use>|<top>|<last>|<run>|contains|subroutine t|end subroutine|end",
        "subroutine s|!$ use m|<use>|#ifdef A|implicit none|#endif|<top>|<last>|<run>|end",
        "subroutine s|#ifdef A|use m|#endif|<use>|<top>|<last>|<run>|#ifdef B|x = 1|#endif|end",
        "subroutine s|<use>|#ifdef A|use m|real x|#endif|<top>|real y|<last>|<run>|y = 1|end",
        "#ifdef A|subroutine s(a)|#else|subroutine s|#endif|<use>|<top>|<last>|<run>|a = 1|end",
        "subroutine s|<use>|<top>|<last>|#ifdef A|real x|x = 1|#endif|end",
        'subroutine s|<use>|#include "rules.h"|<top>|real x|#include "locals.h"|<last>|<run>|end',
        'subroutine s|<use>|<top>|real x|<last>|<run>|! why|#include "work.h"|end',
        'subroutine s|<use>|<top>|#include "both.h"|end',
        "subroutine s|<use>|include 'lost.h'|<top>|real x|<last>|x = 1|end",
        "subroutine s|<use>|implicit none|<top>|include 'lost.h'|<last>|end",
        "subroutine s|<use>|#ifdef A|implicit none|call t|#endif|end",
        "! about it|<use>|<top>|real x|<last>|<run>|x = 1|end",
    ],
)
def test_each_request_finds_its_place_or_is_refused(text):
    lines = text.split("|")
    drafted = Drafted("|".join(line for line in lines if line[0] != "<"), **HEADERS)
    unit = "s" if "s" in drafted.units else "main"

    for name in ("run", "top", "last", "use"):
        ask = ASKED[name]
        if f"<{name}>" in lines:
            ask(drafted, unit)
        else:
            assert refusal(lambda ask=ask: ask(drafted, unit)) == "edit-no-place"

    expected = text.replace("<use>", "use new, only: u").replace("<", "").replace(">", "")
    assert drafted.result() == expected


def test_a_line_is_parted_only_if_it_must_be():
    drafted = Drafted("subroutine s|use m; implicit none|real x; x = 1|end")
    for name in ("run", "last", "use"):
        ASKED[name](drafted, "s")

    assert drafted.result() == (
        "subroutine s|use new, only: u|use m; implicit none|real x|last|run|x = 1|end"
    )


def test_equal_requests_count_once_and_like_ones_are_joined():
    drafted = Drafted("subroutine s|!$omp parallel|!$omp end parallel|end")
    additions, directive = drafted.additions(), drafted.units["s"].body.unit.body[0]
    for name in "abA":
        additions.declare(name, [code(f"real :: {name}")])
        additions.use(name + "1", [Import("m", name.lower() + "1")])
        additions.list_in(directive, "private" if name == "b" else "shared", name)

    assert drafted.result() == (
        "subroutine s|use m, only: a1, b1|real :: a, b|"
        "!$omp parallel shared(a) private(b)|!$omp end parallel|end"
    )


def test_a_unit_gets_one_contains_and_its_label_stays_above_it():
    drafted = Drafted("subroutine s|go to 9|9 end")
    drafted.additions().contain([code("one")])
    drafted.additions().contain([code("two")])

    assert drafted.result() == "subroutine s|go to 9|9 continue|contains||one||two|end"


def test_access_is_given_beside_the_other_lists():
    drafted = Drafted("module m|private|public a|real a|contains|subroutine s|end subroutine|end")
    drafted.additions("m").give_access("public", ["s"])

    assert "|public a|public :: s|real a|" in drafted.result()


def test_a_refused_candidate_leaves_nothing():
    drafted = Drafted("subroutine s|end")
    with pytest.raises(Refused), drafted.draft.attempt():
        drafted.names().named(("purpose",), "u")
        drafted.names().fresh("t"), drafted.names().fresh("t"), drafted.names().label()
        drafted.additions().declare("t", [code("real :: t")])
        drafted.additions().contain([code("one")])
        raise Refused("code", "reason")

    assert drafted.result() == "subroutine s|end"
    assert (drafted.names().fresh("t"), drafted.names().label()) == ("t", 10)
    assert drafted.names().noted(("purpose",)) is None


FAMILY = (
    "#define MACRO 1|module m|real seen|contains|"
    "subroutine s|use other|namelist /group/ x|interface generic|end interface|type tee|end type|"
    "#ifdef A|inactive = 1|#endif|outer: do|end do outer|entry way|"
    "contains|subroutine inner|deep = 1|end subroutine|end subroutine|"
    "subroutine sibling|apart = 1|end subroutine|end"
)


MEANINGFUL = "m s seen other group x generic tee inactive outer way inner deep sibling Macro sin"


@pytest.mark.parametrize("name", MEANINGFUL.split())
def test_a_fresh_name_is_none_that_means_something(name):
    assert Drafted(FAMILY).names().fresh(name) == f"{name}_1"


@pytest.mark.parametrize(
    "text",
    [
        "module m|real i|end|subroutine s|block|use m|end block|end",
        "module m|real :: a(2) = [(i, i = 1, 2)]|end|module n|use m|end|subroutine s|use n|end",
    ],
)
def test_a_fresh_name_is_none_that_a_use_without_only_brings(text):
    assert Drafted(text).names().fresh("i") == "i_1"


def test_a_name_is_handed_out_once_along_each_line_of_hosts():
    drafted = Drafted(FAMILY)

    given = [drafted.names(unit).fresh("t") for unit in ("s", "inner", "sibling", "m", "s")]

    assert given == ["t", "t_1", "t", "t_2", "t_3"]
    assert drafted.draft.global_name("t") == "t_4"
    assert drafted.names().fresh("apart") == "apart"
    assert drafted.draft.global_name("deep") == "deep_1"


def test_a_long_name_is_cut_to_fit():
    names = Drafted("subroutine s|end").names()

    assert [names.fresh("a" * 70) for _ in range(2)] == ["a" * 63, "a" * 61 + "_1"]


def test_labels_pass_over_those_of_every_configuration_and_of_a_recipe():
    names = Drafted("subroutine s|#ifdef A|25 continue|#endif|end").names()
    names.avoid(labels=[40])

    assert [names.label() for _ in range(2)] == [30, 50]
