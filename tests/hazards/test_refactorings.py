"""`rename` and `signature` against each hazard, made from and run in each configuration."""

import re

from .rewrites import Rewrite
from .test_table import builder, check_runs, each_hazard, rewritten, views

__all__ = ["builder"]

# What is renamed, by the line that is given and the name on it.
RENAMES = {
    "local": (r"integer :: i, u", "u"),
    "index": (r"integer :: i,", "i"),
    "temporary": (r"(?i)call +step\((int\()?\s*&?\s*s\b", "s"),
    "dummy": (r"t = 2\*x", "x"),
    "module_variable": (r"integer :: total", "total"),
    "routine": (r"end subroutine step\b", "step"),
    "module": (r"end module state", "state"),
}
NEW = "a_much_longer_name_by_far"

# The options, and what shows that each went through. `step` first gets a dummy to lose.
SIGNATURES = {
    "remove": ("--routine step --remove vain", r"\A(?![\s\S]*step\([xy], vain)"),
    "pass_read": ("--routine run --pass state::bias", r"subroutine step\(x, .*bias"),
    "pass_written": ("--routine step --pass state::total", r"subroutine step\(x, .*total"),
}

EVERY = " ".join([*RENAMES, *SIGNATURES])

# Where each may be refused: a macro, an include or an unnamed file has the name, cpp gives it
# several meanings, or a device has the variable.
MAY_REFUSE = {
    "conditional_in_arguments": "pass_read pass_written remove",
    "cuda_kernel": "pass_read pass_written",
    "guarded_declaration_hides_module": "pass_read",
    "guarded_include": "index temporary",
    "guarded_scope": "dummy index local pass_read pass_written remove routine temporary",
    "guarded_threadprivate": "pass_read",
    "guarded_use_hides_host": "pass_read",
    "kernel": "pass_read pass_written",
    "long_lines_unknown": "dummy index local temporary",
    "macro_as_callee": "pass_read pass_written remove routine",
    "macro_as_statement": "index temporary",
    "macro_as_statement_in_callee": "dummy module_variable",
    "macro_names_idle_variable": "local",
    "missing_include": EVERY,
    "missing_module": "pass_read",
    "rival_associate_names": "dummy pass_read pass_written remove",
    "rival_headers": "pass_read",
    "rival_modules": "pass_read pass_written remove routine",
    "rival_procedures": "pass_read pass_written",
    "unnamed_caller": "module module_variable pass_read pass_written remove routine",
    "unnamed_includer": "module module_variable pass_read pass_written remove routine",
    "unnamed_override": "module module_variable pass_read",
    "unnamed_user_has_same_names": "module module_variable pass_read",
}


def check_cell(name, hazard, files, commands, done, builder, folder):
    """Each command works on the result of the last, so that one build serves them all."""
    for view in views(hazard):
        result = files
        for part, make in commands.items():
            rewrite = Rewrite(part, make(result))
            result, said = rewritten(rewrite, hazard, result, view, folder)
            assert "[result-" not in said and "error" not in said, said
            if not re.search(done(part), "".join(result.values()), re.I):
                assert part in MAY_REFUSE.get(hazard.name, "").split(), f"{part}: {said}"
        print(*result.values(), sep="\n")  # shown if the cell fails
        if result != files:
            unnamed = [each for each in files if each not in hazard.named()]
            assert all(result[each] == files[each] for each in unnamed)
            check_runs(Rewrite(name, ""), hazard, files, result, builder)


def renaming(hazard, part):
    pattern, old = RENAMES[part]

    def make(files):
        for name, text in files.items():
            if (found := re.search(pattern, text)) and name in hazard.named():
                line = text.count("\n", 0, found.start()) + 1
                return f"rename {name}:{line} {old} {part[:3]}{len(part)}_{NEW} FILES"
        raise AssertionError(f"no line has {pattern}")

    return make


@each_hazard
def test_rename(hazard, builder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = {part: renaming(hazard, part) for part in RENAMES}

    def done(part):
        return f"{part[:3]}{len(part)}_a_much"

    check_cell("rename", hazard, hazard.program(), commands, done, builder, tmp_path)


def with_vain_dummy(files):
    def widened(text):
        text = re.sub(r"(?i)(subroutine step\([xy], )", r"\1vain, ", text)
        text = re.sub(r"(?i)(call +(step|leap)\((int\(s\)|[^,]*),)", r"\1 n,", text)
        text = re.sub(r"(subroutine leap\(x, )(y\)\n)", r"\1vain, \2integer :: vain\n", text)
        text = re.sub(r"(step\(x, vain, y\)\n *integer :: x, y)(\n *x = x)", r"\1, vain\2", text)
        return text.replace("integer :: k\n", "integer :: k, vain\n", 1)

    return {name: widened(text) for name, text in files.items()}


@each_hazard
def test_signature(hazard, builder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = {
        part: lambda _, options=options: f"signature FILES {options}"
        for part, (options, _) in SIGNATURES.items()
    }
    files = with_vain_dummy(hazard.program())
    check_cell("signature", hazard, files, commands, lambda x: SIGNATURES[x][1], builder, tmp_path)
