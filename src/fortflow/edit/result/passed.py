"""A dummy that stands in for a module variable must be given that variable by every call."""

from collections.abc import Iterator

from fortflow.edit.result.order import Violation
from fortflow.edit.result.reading import Reading


def wrong_actuals(reading: Reading) -> Iterator[Violation]:
    """Such a dummy is the last of its routine, and its actual the last of a call."""
    passed = {routine: variable for (routine, _), variable in reading.stand_ins.items()}
    for line, sites in reading.sites.items() if passed else {}.items():
        for site in sites:
            for variable in {passed[x.key] for x in site.form.targets if x.key in passed}:
                last = site.arguments[-1] if site.arguments else None
                scope = reading.lines[line][0].scope
                if last is None or reading.meaning(scope, last.name).key != variable:
                    reason = f"`{line.text}` would not pass {'::'.join(variable)}"
                    yield Violation("operand", line, reason)
