"""Each reshaping of each hazard, made from each configuration, is right in every configuration.

The table's loop gets what each way needs: an inner loop, a second loop, or array statements.
"""

import re

import pytest

from . import skeleton
from .rewrites import Rewrite
from .test_table import builder, check_runs, check_text, each_hazard, rewritten, views  # noqa: F401

LOCALS, OPENER, END = "    {locals}\n", "    {opener} do i = 1, n\n", "    end do\n"
CALL = "      {call} call step(s, b(i))\n"
NEST = {OPENER: OPENER + "    do j2 = 1, 2\n", END: END * 2}
SECOND = "    do j2 = 1, n\n      a(j2) = a(j2) + b(j2)\n    end do\n"
ARRAYS = "    where (a(2:n) > u) b(2:n) = b(1:n - 1) + a(n:2:-1)\n"
# By way: the option, how the program differs from the table's, and what a result gains or loses.
WAYS = {
    "interchange": ("--interchange", NEST, r"do j2 = 1, 2\s+do i\b"),
    "tile": ("--tile 3,2", NEST, r"do j2_tile"),
    "strip": ("--tile 3", {}, r"do i_tile"),
    "fuse": ("--fuse", {END: END + SECOND}, r"a\(i\) = a\(i\) \+ b\(i\)|j2 = i\b"),
    "split": ("--split", {CALL: CALL + "      a(i) = a(i) + s\n"}, r"\bdo i\b"),
    "loops": ("--loops", {"    {below}\n": "    {below}\n" + ARRAYS}, r"do i1\b"),
}
# The ways that need not go through, and for which hazards. All others must.
MAY_REFUSE = {
    "interchange tile": """
        guarded_recurrence nested_and_chained_guards guarded_write_in_another_file guarded_save
        rival_modules macro_as_statement_in_callee sentinel_recurrence long_lines_known
        debug_lines_known cpp_in_lower_case_suffix real_8_known real_8_unknown integer_8_known
        integer_8_unknown static_locals static_scratch unnamed_override unnamed_includer
        rounding_set_in_callee
        """,
    "interchange tile strip fuse split": """
        guarded_exit guarded_case rival_ranks rival_do_openers conditional_in_arguments
        macro_as_statement macro_as_callee macro_as_sentinel threaded_loop guarded_threaded_loop
        threaded_loop_with_default_none guarded_clause private_common_block
        variable_only_in_clause kernel vendor_directive guarded_vendor_directive cuda_kernel
        debug_lines_unknown
        """,
    "interchange tile split": """
        guarded_include conditional_in_statement macro_as_subscript long_lines_unknown
        """,
    "interchange tile fuse": """
        rival_constants kind_of_real_known kind_of_real_unknown dummy_of_extent_one
        """,
    "interchange tile strip fuse split loops": """
        guarded_scope missing_include
        """,
    "interchange tile fuse split": """
        rival_associate_names rival_headers rival_procedures overridable_default missing_module
        overlapping_actuals
        """,
    "split": """
        macro_as_value macro_as_type macro_as_kind_suffix
        """,
}


def program(hazard, changes, monkeypatch):
    text = skeleton.RUN.replace(LOCALS, "    integer :: j2\n" + LOCALS)
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    monkeypatch.setattr(skeleton, "RUN", text)
    return hazard.program()


def places(way, hazard, files):
    """Return each place where some configuration has the statement that is to be reshaped."""
    home = next(name for name in hazard.named() if "!<" in files[name])
    context = "".join(f" -p {name}" for name in hazard.named() if name != home)
    lines = [line.strip() for line in files[home].splitlines()]
    wanted = r"where \(a\(2" if way == "loops" else r"do i\b"
    numbers = range(lines.index("!<"), lines.index("!>"))
    return [f"{home}:{n + 1}{context}" for n in numbers if re.match(wanted, lines[n])]


@each_hazard
@pytest.mark.parametrize("way", WAYS)
def test_cell(way, hazard, builder, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    option, changes, gains = WAYS[way]
    files = program(hazard, changes, monkeypatch)
    before, refusals = "".join(files.values()), []
    for view in views(hazard):
        results = []
        for place in places(way, hazard, files):
            rewrite = Rewrite(way, f"reshape {place} {option}", gains=gains)
            result, said = rewritten(rewrite, hazard, files, view, tmp_path)
            results.append(rewrite.went_through(before, "".join(result.values())))
            print(f"rewritten from [{view}]", said)  # shown if the cell fails
            assert "[result-" not in said and "Traceback" not in said
            if result != files:
                check_text(rewrite, hazard, files, result)
                check_runs(rewrite, hazard, files, result, builder)
        refusals += [] if any(results) else [f"refused from [{view}]: {said}"]
    excused = [ways.split() for ways, names in MAY_REFUSE.items() if hazard.name in names.split()]
    if not any(way in ways for ways in excused):
        assert not refusals, refusals[0]
