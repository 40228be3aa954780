"""Valid Fortran gives exactly the expected tree, in both source forms."""

import pytest
from syntax_cases import ACTIONS, CONSTRUCTS, EXPRESSIONS, SPECIFICATIONS, UNITS
from syntax_trees import parse_routine, parse_text, show, show_all

from fortflow.syntax.unparsed import words

both_forms = pytest.mark.parametrize("fixed", [False, True], ids=["free", "fixed"])


@both_forms
@pytest.mark.parametrize(("source", "expected"), EXPRESSIONS)
def test_expression(source, expected, fixed):
    tree, unit = parse_routine(f"x = {source}", fixed)
    assert [statement.reason for statement in tree.opaque] == []
    [statement] = unit.body
    assert show(statement.value) == expected
    assert statement.value.start == (2 if fixed else 4)
    assert statement.value.end == len(statement.line.text)


@both_forms
@pytest.mark.parametrize(("source", "expected"), ACTIONS + CONSTRUCTS)
def test_body(source, expected, fixed):
    tree, unit = parse_routine(source, fixed)
    assert show_all(unit.body) == expected
    assert (tree.opaque, unit.declarations, unit.irregular) == ([], [], False)


@both_forms
@pytest.mark.parametrize(("source", "expected"), SPECIFICATIONS)
def test_specification(source, expected, fixed):
    tree, unit = parse_routine(source, fixed)
    assert show_all(unit.declarations) == expected
    assert (tree.opaque, unit.body, unit.irregular) == ([], [], False)


@both_forms
@pytest.mark.parametrize(("source", "expected"), UNITS)
def test_units(source, expected, fixed):
    tree = parse_text(source, fixed)
    assert show_all(tree.units) == expected
    assert tree.opaque == []


@both_forms
@pytest.mark.parametrize(
    "word",
    [
        *("allocatable", "asynchronous", "contiguous", "external", "intrinsic", "optional"),
        *("protected", "static", "target", "value", "volatile"),
    ],
)
def test_attribute(word, fixed):
    _, unit = parse_routine(f"{word} a; real, {word} :: b", fixed)
    expected = f"(Declaration - [{word}] [a]) (Declaration real [{word}] [b])"
    assert show_all(unit.declarations) == expected


def test_parameter_without_brackets():
    _, unit = parse_routine("parameter x = 1")
    assert show_all(unit.declarations) == "(Declaration - [parameter] [(x initial:1)])"


def test_literal_types():
    _, unit = parse_routine("call f(1, 1., 1e3, .5, .false., 'a', z'1')")
    types = [argument.type for argument in unit.body[0].args]
    assert types == ["integer", "real", "real", "real", "logical", "character", "boz"]


def test_offsets_survive_text_whose_lower_case_is_longer():
    _, unit = parse_routine("call f('İİ' , Ab % Cd ( 1_K ) )")
    [call] = unit.body
    string, element = call.args
    nodes = [string, element, element.base, element.base.base, element.args[0].kind]
    spans = [call.line.text[node.start : node.end] for node in nodes]
    assert spans == ["'İİ'", "Ab % Cd ( 1_K )", "Ab % Cd", "Ab", "K"]
    assert string.text == "İİ"


def test_units_know_their_lines():
    tree = parse_text("module m; contains; subroutine s; entry e; 9 end; end; x = 1; end")
    module, main = tree.units
    [inner] = module.contains
    assert [(unit.first, unit.stop) for unit in (module, inner, main)] == [(0, 6), (2, 5), (6, 8)]
    assert inner.end.label == 9
    assert inner.entries == inner.body
    assert main.line is tree.lines[6]


def test_definitions_know_their_last_line():
    tree, unit = parse_routine("type t; real x; end type; interface; end interface")
    assert [statement.end for statement in unit.declarations] == [tree.lines[3], tree.lines[5]]


def test_words():
    found = words("""A%b_1 = 'no' // "it's" + 1.5e3_wp * 2d0 + k_'x' + .true._lk + it's $z""")
    assert [name.name for name in found] == ["a", "b_1", "wp", "k", "true", "lk", "it", "s", "$z"]
    assert (found[1].start, found[1].end) == (2, 5)
