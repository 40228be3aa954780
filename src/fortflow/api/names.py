"""Names as users type them, and the wording that helps with a wrong one."""

from collections.abc import Iterable


def suggestion(name: str, choices: Iterable[str]) -> str:
    """Return the end of a message that offers the closest choices, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(name, sorted(set(choices) - {name}))
    return f"; did you mean {' or '.join(map(repr, close))}?" if close else ""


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
