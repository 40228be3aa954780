"""`fortflow explain`: lists the rules of `check`, or prints the page of one."""

from collections.abc import Iterator
from textwrap import wrap

import click

from fortflow.api.checking import GROUPS, RULES, Rule, split_names
from fortflow.cli import output


@click.command()
@click.argument("names", nargs=-1, metavar="[RULE]...")
def explain(names: tuple[str, ...]) -> None:
    """Describe a rule of check. Without one, list them all."""
    parts = []
    for name in split_names(names) or GROUPS:
        if name in RULES:
            parts.append(f"# {name}\n\n{page(RULES[name])}")
        else:
            rules = [r for r in RULES.values() if name in (r.group, "all", "default" * r.default)]
            parts.append(output.as_text([f"{name}:", *_listing(rules)]))
    output.write_result("\n".join(parts))


def page(rule: Rule) -> str:
    """Return all that is said of a rule, as Markdown. The manual has the same."""
    facts = f"A {rule.severity}. Group `{rule.group}`, {'on' if rule.default else 'off'} by default"
    facts += ", with a fix." if rule.fix else "."
    opening = "\n".join(wrap(f"{rule.summary} {facts}", output.WIDTH, break_on_hyphens=False))
    return f"{opening}\n\n{rule.page.strip()}\n"


def _listing(rules: list[Rule]) -> Iterator[str]:
    width = max(map(len, RULES), default=0)
    for rule in rules:
        marks = [rule.severity] + ["fix"] * bool(rule.fix) + ["off by default"] * (not rule.default)
        words = f"{rule.summary} ({', '.join(marks)})".split()
        yield from output.listed(f"  {rule.name}", words, width + 4, "")
