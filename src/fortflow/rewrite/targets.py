"""The one routine that a call reaches, for the rewrites that copy its body."""

from fortflow.analysis import modes
from fortflow.analysis.body import Site
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.rewrite.edits import Refused


def called_routine(program: Program, caller: Analyses, site: Site, rewrite: str) -> Analyses:
    """Return it, or raise `Refused` with a code that starts with the name of the rewrite."""
    form = site.form
    target = form.targets[0]
    if len(form.targets) > 1 or form.traits & modes.DOUBTFUL or target.traits & modes.INDIRECT:
        reason = "may reach several procedures; call one by name, or add the missing modules"
        raise Refused(f"{rewrite}-unresolved", f"{site.name} {reason}")
    found = program.definitions(target.key)
    found = [each for each in found if each.file is caller.file] or found
    if not found or found[0].file.parsed.input.stub:
        raise Refused(f"{rewrite}-no-body", f"{target.name} is not in the sources; add it with -p")
    if len(found) > 1:
        files = " and ".join(each.file.path for each in found[:2])
        raise Refused(f"{rewrite}-unresolved", f"{files} both define {target.name}; exclude one")
    return found[0]
