"""`fortflow check`: reports what the rules find, and fixes it.

Invariant: the exit code is 1 only if findings remain. Standard output holds one thing: the
findings in the chosen format, or else a diff that can be applied.
"""

from collections import Counter
from typing import Any

import click

import fortflow
from fortflow.api.checking import RULES, SEVERITIES, Checked, Checker
from fortflow.cli import findings, output, rewriting
from fortflow.cli.options import command, paths_argument
from fortflow.cli.output import counted
from fortflow.cli.running import Run


@command
@paths_argument
@click.option(
    "--select",
    multiple=True,
    metavar="RULE,...",
    help="The rules or groups to run; `fortflow explain` lists them. [default: default]",
)
@click.option("--ignore", multiple=True, metavar="RULE,...", help="Rules or groups not to run.")
@click.option(
    "--severity",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    help="Run only the rules of this severity or a worse one.",
)
@click.option(
    "--size-threshold",
    type=click.IntRange(min=1),
    metavar="N",
    help="The elements that make an array large, for the group compile-time.",
)
@click.option("--baseline", metavar="FILE", help="Leave out the findings in it; '' for none.")
@click.option("--update-baseline", is_flag=True, help="Record all findings in the baseline.")
@click.option("--fix", is_flag=True, help="Fix what can be fixed safely, and print a diff.")
@click.option("--unsafe-fixes", is_flag=True, help="Let fixes change an ABI or thread safety.")
@rewriting.saving_options
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "sarif", "github"]),
    default="text",
    help="Text for people, JSON, SARIF 2.1.0, or annotations for GitHub Actions.",
)
def check(
    run: Run,
    paths: tuple[str, ...],
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    severity: str | None,
    size_threshold: int | None,
    baseline: str | None,
    update_baseline: bool,
    fix: bool,
    unsafe_fixes: bool,
    write: bool,
    target: str | None,
    style: str,
) -> None:
    """Find bugs in data flow and in parallel code, and arrays that are slow to compile.

    With --fix it prints a diff, unless --write or -o is given.
    """
    saves = rewriting.saves(write, target)
    if not fix and (saves or unsafe_fixes):
        raise click.UsageError("--unsafe-fixes, --write and -o need --fix")
    if not fix and run.verifies:
        raise click.UsageError("--verify needs --fix")
    if fix and update_baseline:
        raise click.UsageError("give --fix or --update-baseline, not both")
    if fix and not saves and style not in ("text", "json"):
        raise click.UsageError(f"--format {style} has no place for a diff; add --write or -o")
    project = run.project(paths)
    named = True if baseline is None else baseline
    checker = Checker(project, select or None, ignore, size_threshold, named, severity)
    if not checker.rules:
        output.complain("warning", "no rule is selected")
    if update_baseline:
        if not checker.baseline:
            raise click.UsageError("name the file with --baseline, or in [check] of fortflow.toml")
        recorded = counted(checker.update_baseline(), "finding")
        _show(run, Checked(project, [], 0), checker.rules, style, {})
        output.complain("check", f"{recorded} recorded in {checker.baseline}")
    elif fix:
        _fix(run, checker, unsafe_fixes, saves, target, style)
    else:
        checked = checker.check()
        _show(run, checked, checker.rules, style, {})
        output.complain("check", _summary(checked))


def _fix(
    run: Run, checker: Checker, unsafe: bool, saves: bool, target: str | None, style: str
) -> None:
    checked = checker.fix(unsafe)
    project = checked.project
    refusals = project.refusals
    diff = project.diff() if style == "json" or not saves else ""
    if saves:
        project.write(target)
    if style == "text" and not saves:
        run.print(rewriting.shown(diff))
        click.echo(output.as_text(findings.text(checked.findings)), err=True, nl=False)
        run.has_findings = bool(checked.findings)
    else:
        _show(run, checked, checker.rules, style, rewriting.fields(project, refusals, diff))
    done = f"{counted(checked.fixed, 'finding')} fixed"
    done += f", {len(checked.findings):,} left" * bool(checked.findings)
    done += f", {checked.known:,} in the baseline" * bool(checked.known)
    rewriting.report(project, done, refusals, saves)


def _show(run: Run, checked: Checked, rules: list[str], style: str, more: dict[str, Any]) -> None:
    found = checked.findings
    run.has_findings = bool(found)
    if style == "json":
        run.print_json({"findings": [findings.fields(each) for each in found], **more})
    elif style == "sarif":
        from fortflow.cli.sarif import log

        failed = checked.project.failed_files
        run.print(output.as_json(log(found, [RULES[name] for name in rules], failed)))
    else:
        run.print_lines(findings.text(found) if style == "text" else findings.github(found))


def _summary(checked: Checked) -> str:
    found: list[fortflow.Finding] = checked.findings
    project = checked.project
    text = f"{counted(len(found), 'finding')} in {counted(len(project.files), 'file')}"
    counts = Counter(finding.rule for finding in found).most_common()
    if len(counts) > 1:
        text += f" ({', '.join(f'{count:,} {rule}' for rule, count in counts)})"
    text += f", and {checked.known:,} in the baseline" * bool(checked.known)
    fixable = sum(count for rule, count in counts if RULES[rule].fix is not None)
    return text + f"; --fix may cure {fixable:,}" * bool(fixable)
