"""`fortflow analyze`: read everything, and say what limits the answers."""

from collections.abc import Iterator

import fortflow
from fortflow.cli.options import command, format_option, paths_argument
from fortflow.cli.output import counted, listed
from fortflow.cli.running import Run

_MOST_OPAQUE = 20
_MOST_MISSING = 10
_STATEMENT_WIDTH = 90


@command
@paths_argument
@format_option
def analyze(run: Run, paths: tuple[str, ...], as_json: bool) -> None:
    """Analyse every routine, and say what limits the answers.

    PATH is a file or a folder. It may be left out if fortflow.toml has `sources`.
    """
    project = run.project(paths)
    report = project.analyze()
    if as_json:
        run.print_json(_fields(report, project.warnings))
    else:
        run.print_lines(_text(report))


def _fields(report: fortflow.Report, warnings: list[fortflow.Problem]) -> dict[str, object]:
    def problems(found: list[fortflow.Problem]) -> list[dict[str, object]]:
        return [{"file": p.file, "line": p.line, "message": p.message} for p in found]

    return {
        "files": report.files,
        "lines": report.lines,
        "routines": report.routines,
        "statements": report.statements,
        "accesses": report.accesses,
        "calls": report.calls,
        "opaque_statements": [
            {"file": p.file, "line": p.line, "message": p.message, "text": p.text}
            for p in report.opaque_statements
        ],
        "failed_files": problems(report.failed_files),
        "warnings": problems(warnings),
        "unresolved_modules": report.unresolved_modules,
        "missing_routines": [
            {"name": missing.name, "calls": missing.calls, "routines": missing.routines}
            for missing in report.missing_routines
        ],
    }


def _text(report: fortflow.Report) -> Iterator[str]:
    yield (
        f"{counted(report.files, 'file')}, {counted(report.lines, 'line')}, "
        f"{counted(report.routines, 'routine')}, {counted(report.statements, 'statement')}, "
        f"{counted(report.accesses, 'access', 'accesses')}"
    )
    calls = report.calls
    yield (
        f"{counted(calls['total'], 'call')}: {calls['resolved']:,} resolved to one routine, "
        f"{calls['several']:,} to several, {calls['missing']:,} to a missing one"
    )
    if report.failed_files:
        yield f"{counted(len(report.failed_files), 'file')} could not be read"
    if report.opaque_statements:
        yield from _opaque(report.opaque_statements)
    if report.unresolved_modules:
        yield ""
        yield f"{counted(len(report.unresolved_modules), 'module')} not found (add with -p PATH):"
        yield from listed("", report.unresolved_modules, 2)
    if report.missing_routines:
        yield from _missing(report.missing_routines)


def _opaque(statements: list[fortflow.Problem]) -> Iterator[str]:
    yield ""
    yield f"{counted(len(statements), 'statement')} not understood, and assumed to do anything:"
    for statement in statements[:_MOST_OPAQUE]:
        text = statement.text.strip()
        yield f"  {statement}"
        yield f"      {text[:_STATEMENT_WIDTH]}{'...' * (len(text) > _STATEMENT_WIDTH)}"
    if len(statements) > _MOST_OPAQUE:
        yield f"  and {len(statements) - _MOST_OPAQUE:,} more, which --format json lists"


def _missing(routines: list[fortflow.MissingRoutine]) -> Iterator[str]:
    shown = routines[:_MOST_MISSING]
    width = max(len(routine.name) for routine in shown)
    yield ""
    yield f"{counted(len(routines), 'routine')} without a body, the costliest first:"
    yield f"  {'':{width}}    calls  routines with unknown effects"
    for routine in shown:
        yield f"  {routine.name:{width}}  {routine.calls:7,}  {routine.routines:8,}"
    if len(routines) > len(shown):
        yield f"  and {len(routines) - len(shown):,} more, which --format json lists"
    yield ""
    yield "For sharper answers, add their sources with -p PATH, or describe them in fortflow.toml:"
    yield "  [externals]"
    yield f'  "{shown[0].name}" = "arguments"  # what it touches; or "reads-arguments", "nothing"'
