"""The other names that a file gives to things: renames, generic names and bindings.

Invariant: it goes by spelling alone, so a pair may be about another thing of the same name.
"""

from fortflow.syntax.declarations import Binding, Interface, Tree, TypeDefinition, Unit, Use
from fortflow.syntax.walk import own_statements


def aliases(tree: Tree) -> list[tuple[str, str]]:
    """Return each name with another that may stand for it."""
    found: list[tuple[str, str]] = []
    units = list(tree.units)
    while units:
        unit = units.pop()
        units += unit.contains
        for stmt in own_statements(unit):
            if isinstance(stmt, Use):
                found += [(remote, name.name) for name, remote in stmt.items if remote != name.name]
            elif isinstance(stmt, Interface) and stmt.name is not None:
                for member in stmt.members:
                    if isinstance(member, Unit):
                        found.append((member.name.name, stmt.name.name))
                    elif isinstance(member, Binding):
                        found += [(name.name, stmt.name.name) for name, _ in member.items]
            elif isinstance(stmt, TypeDefinition):
                for member in stmt.members:
                    for name, targets in member.items if isinstance(member, Binding) else []:
                        found += [(x.name, name.name) for x in targets if x.name != name.name]
    return found
