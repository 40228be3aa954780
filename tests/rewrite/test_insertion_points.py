"""A recipe's insertions go round a directive and what it governs."""

import pytest

import fortflow

NEW = "print *, 0"
LOOP = "do i = 1, 2\na(i, 1) = 1\nend do"
NEST = "!$omp parallel do collapse(2)\ndo j = 1, 2\ndo i = 1, 2\na(i, j) = 1\nenddo\nend do"
GUARDED = "#ifdef A\n!$acc parallel loop\n#else\n!$omp parallel do\n#endif"


def insert(folder, body, method, wanted, text=NEW):
    path = folder / "s.F90"
    path.write_text(f"subroutine s(a)\nreal a(2, 2)\n{body}\nend\n")
    project = fortflow.Project(path, config=False, cache=False)
    statement = next(x for x in project.routine("s").statements if x.text == wanted)
    change = getattr(statement, method)(text)
    if change.refusals:
        return change.refusals[0].code
    project.apply(change).write()
    return "\n".join(line.strip() for line in path.read_text().splitlines()[2:-1])


@pytest.mark.parametrize(
    "above", ["!$omp parallel do", "!DIR$ IVDEP", "!$omp simd\n!GCC$ unroll 2", GUARDED]
)
def test_before_a_loop_is_above_its_directives(tmp_path, above):
    body = f"{above}\n{LOOP}"
    assert insert(tmp_path, body, "insert_before", "do i = 1, 2") == f"{NEW}\n{body}"


def test_before_a_shared_loop_is_still_in_its_region(tmp_path):
    body = f"!$omp parallel\n!$omp do\n{LOOP}\n!$omp end parallel"
    expected = body.replace("!$omp do", f"{NEW}\n!$omp do")
    assert insert(tmp_path, body, "insert_before", "do i = 1, 2") == expected


@pytest.mark.parametrize("end", ["!$omp end do nowait", "#ifdef A\n!$omp end do\n#endif"])
def test_after_a_loop_is_below_its_end_directive(tmp_path, end):
    body = f"!$omp do\n{LOOP}\n{end}"
    assert insert(tmp_path, body, "insert_after", "end do") == f"{body}\n{NEW}"


@pytest.mark.parametrize("text", ["! a note", "!$acc loop"])
def test_a_comment_or_directive_goes_where_it_is_wanted(tmp_path, text):
    found = insert(tmp_path, f"!$omp simd\n{LOOP}", "insert_before", "do i = 1, 2", text)
    assert found == f"!$omp simd\n{text}\n{LOOP}"


@pytest.mark.parametrize(
    ("body", "method", "wanted"),
    [
        (NEST, "insert_before", "do i = 1, 2"),
        (NEST, "insert_after", "do j = 1, 2"),
        (NEST, "insert_after", "enddo"),
        (NEST, "insert_before", "end do"),
        (f"#ifdef A\na = 0\n!$omp simd\n#endif\n{LOOP}", "insert_before", "do i = 1, 2"),
    ],
)
def test_no_place_is_left(tmp_path, body, method, wanted):
    assert insert(tmp_path, body, method, wanted) == "edit-directive"


def test_inside_the_innermost_loop_is_free(tmp_path):
    expected = NEST.replace("enddo", f"{NEW}\nenddo")
    assert insert(tmp_path, NEST, "insert_before", "enddo") == expected


ATOMIC = "!$omp atomic\na(1, 1) = a(1, 1) + 1\na(2, 2) = 0"


@pytest.mark.parametrize(
    ("body", "wanted", "text", "is_refused"),
    [
        (ATOMIC, "a(1, 1) = a(1, 1) + 1", "! gone", True),
        (ATOMIC, "a(1, 1) = a(1, 1) + 1", f"{NEW}\na(1, 1) = a(1, 1) + 2", True),
        (ATOMIC, "a(1, 1) = a(1, 1) + 1", "a(1, 1) = a(1, 1) + 2", False),
        (f"!DIR$ IVDEP\n{LOOP}", "do i = 1, 2", "n = 2\ndo i = 1, n", True),
        (f"!DIR$ IVDEP\n{LOOP}", "do i = 1, 2", f"do i = 1, 2\n{NEW}", False),
    ],
)
def test_a_directive_keeps_a_statement_to_govern(tmp_path, body, wanted, text, is_refused):
    assert (insert(tmp_path, body, "replace", wanted, text) == "edit-directive") == is_refused


def test_a_statement_is_deleted_with_its_directive(tmp_path):
    (tmp_path / "s.f90").write_text(f"subroutine s(a)\nreal a(2, 2)\n{ATOMIC}\nend\n")
    project = fortflow.Project(tmp_path, config=False, cache=False)
    directive, statement, _ = project.routine("s").statements
    assert [each.code for each in statement.delete().refusals] == ["edit-directive"]
    assert (directive.delete() + statement.delete()).refusals == []
