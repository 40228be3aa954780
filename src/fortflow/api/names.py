"""Names as users type them, and the wording that helps with a wrong one."""

from collections.abc import Iterable

_MOST_LINES = 10


def suggestion(name: str, choices: Iterable[str]) -> str:
    """Return the end of a message that offers the closest choices, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(name, sorted(set(choices) - {name}))
    return f"; did you mean {' or '.join(map(repr, close))}?" if close else ""


def nearest_lines(line: int, choices: Iterable[int]) -> str:
    """Return the end of a message that offers the closest line numbers, or nothing."""
    close = sorted(set(choices), key=lambda each: abs(each - line))[:_MOST_LINES]
    return f"; the nearest are on {', '.join(map(str, sorted(close)))}" if close else ""


def plain_name(name: str) -> str:
    """Return a name as accesses spell it: `V(i) % A` is `v%a`."""
    name = "".join(name.lower().split())
    if "(" not in name or name.startswith(("operator(", "assignment(")):
        return name
    kept = ""
    depth = 0
    for character in name:
        depth += character == "("
        if depth == 0:
            kept += character
        depth -= character == ")"
    return kept
