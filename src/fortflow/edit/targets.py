"""What the rewrites ask about the bodies that a call reaches."""

from collections.abc import Iterator

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.edit.edits import Refused
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import Resolution, own_entry
from fortflow.semantics.kinds import GIVE_FLAGS, same_defaults
from fortflow.semantics.matching import positions
from fortflow.semantics.procedures import signature
from fortflow.semantics.symbols import Symbol
from fortflow.syntax.expressions import Expr, Keyword
from fortflow.syntax.walk import values_in


def called_routine(program: Program, caller: Analyses, site: Site, rewrite: str) -> Analyses:
    """Return it, or raise `Refused` with a code that starts with the name of the rewrite."""
    form = site.form
    target = form.targets[0]
    if form.traits & modes.VARIES:
        reason = f"cpp decides what {site.name} calls; call the procedure by a name of its own"
        raise Refused(f"{rewrite}-cpp", reason)
    if form.traits & modes.BY_DEFAULTS:
        reason = f"the default kinds decide what {site.name} calls; {GIVE_FLAGS}"
        raise Refused(f"{rewrite}-kinds", reason)
    if len(form.targets) > 1 or form.traits & modes.DOUBTFUL or target.traits & modes.INDIRECT:
        reason = "may reach several procedures; call one by name, or add the missing modules"
        raise Refused(f"{rewrite}-unresolved", f"{site.name} {reason}")
    found = caller.file.routines.get(target.key) or program.definitions(target.key)
    if not found or found[0].file.parsed.input.stub:
        raise Refused(f"{rewrite}-no-body", f"{target.name} is not in the sources; add it with -p")
    if len(found) > 1 and found[0].file is found[1].file and found[0].body.unit.branch:
        reason = f"cpp decides which {target.name} is compiled; give each a name of its own"
        raise Refused(f"{rewrite}-cpp", reason)
    if len(found) > 1:
        files = " and ".join(each.file.path for each in found[:2])
        raise Refused(f"{rewrite}-unresolved", f"{files} both define {target.name}; exclude one")
    if not same_defaults(caller.scope, found[0].scope):
        reason = f"{found[0].file.path} may have other default kinds than its caller; {GIVE_FLAGS}"
        raise Refused(f"{rewrite}-kinds", reason)
    return found[0]


def associations(
    call: Resolution, callee: Expr, args: list[Expr]
) -> Iterator[tuple[Expr, Symbol | None]]:
    """Pair each actual with its dummy in each target. `callee` stands for its passed object."""
    keywords = [arg.name if isinstance(arg, Keyword) else "" for arg in args]
    for target in call.callees:
        interface = signature(target.symbol)
        dummies = [] if interface is None else interface.dummies
        pairs = zip(positions(interface, keywords, target.passed), values_in(args), strict=True)
        for position, value in [(target.passed, callee), *pairs]:
            yield value, dummies[position] if 0 <= position < len(dummies) else None


def offered_to_externals(program: Program, site: Site) -> list[Access]:
    """Return the arguments that the body of an external declares as INTENT(OUT) or INTENT(INOUT).

    A compiler that sees that body wants them definable, though the call has no interface.
    """
    found: list[Access] = []
    for target in site.form.targets:
        is_external = "::" not in target.key and not target.traits & modes.INDIRECT
        for routine in program.definitions(target.key) if is_external else []:
            own = own_entry(routine.scope, target.key)
            interface = None if own is None else signature(own.symbol)
            for access, dummy in zip(
                site.arguments, interface.dummies if interface else [], strict=False
            ):
                if access is not None and dummy.attributes & sym.INTENT_OUT:
                    found.append(access)
    return found
