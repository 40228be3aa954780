"""Programs whose marked regions are outlined, and which must then print what they did before.

A region lies between `!<` and `!>`. The first mark may say what is expected of it:

    !< internal              an internal procedure; the default is a module procedure
    !< refused outline-cpp   a refusal with this code
    !< a=in b=out t=local    roles in the new routine; `any` is an argument without an intent
    !< copy=twice            one of the regions that share the routine `twice`

Each program is outlined in one change, and compared with cpp and OpenMP switches on and off.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

import fortflow
from fortflow.api.changes import Planned, change_of, counterparts_of
from fortflow.api.rewrites import place_of_job
from fortflow.transforms.outline.planner import Copy, Job, plan_outline

HERE = Path(__file__).parent
OWN = sorted((HERE / "outline_programs").iterdir())
ACCEPTANCE = sorted((HERE.parent / "acceptance" / "outline").iterdir())
# gfortran cannot pass on some variable of these, so host association must reach it.
STAY_INSIDE = {"bind_c_assumed_length", "entry_absent_string"}
SWITCHES = {"def OTHER": "-DOTHER", "!$": "-fopenmp"}
CHECKED, OPTIMISED = ["-O0", "-fcheck=all", "-finit-integer=-77"], ["-O2"]


def marked(text):
    """Return the lines and the expectations of the regions, by the name of their routine."""
    found, first, words = {}, 0, []
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip().startswith("!<"):
            first, words = number + 1, line.split()[1:]
        elif line.strip() == "!>":
            shared = [word.removeprefix("copy=") for word in words if word.startswith("copy=")]
            rest = [word for word in words if not word.startswith("copy=")]
            name = shared[0] if shared else f"part{first}"
            found.setdefault(name, []).append((first, number - 1, rest))
    return found


def outlined(path, jobs):
    """Return the new text, and the code of each refusal by the name of its routine."""
    project = fortflow.Project(path, jobs=1, cache=False, config=False)
    planned, names = [], {}
    for name, copies in jobs.items():
        regions = [project.region(path, first, last) for first, last, _ in copies]
        twin = counterparts_of([each._view.views for each in regions], "regions")
        parts = []
        for each in regions:
            run = twin.run(each._view, each._indexes, each._lines)
            parts.append(Copy(twin.analyses(each._view), run.start, run.stop, each._lines))
        planned.append(Job(name, parts))
        names.update(dict.fromkeys(range(copies[0][0], copies[0][1] + 1), name))
    program = twin.program
    change = change_of(program, Planned(plan_outline, planned, place_of_job))
    output = path.with_stem("new")
    project.apply(change).write(output)
    return output, {names[each.location.line]: each for each in change.refusals}


def roles(text, name):
    """Return where the new routine is, and what each name that it declares is to it."""
    text = re.sub(r"&\s*&?|\n     [&$]", "", text.lower())
    found = re.search(rf"subroutine {name}\((.*?)\)(.*?)end subroutine {name}", text, re.S)
    dummies, result = re.findall(r"\w+", found[1]), {}
    for attributes, entities in re.findall(r"(.*)::(.*)", found[2]):
        intent = re.search(r"intent\((\w+)", attributes)
        for entity in re.findall(r"\w+", re.sub(r"\(.*?\)", "", entities)):
            role = intent[1] if intent else "any" if entity in dummies else "local"
            result.setdefault(entity, role)
    return result


def unmet(path, jobs, refusals):
    text, faults = path.read_text(), []
    project = fortflow.Project(path, jobs=1, cache=False, config=False)
    in_modules = {routine.name for module in project.modules for routine in module.routines}
    for name, ((_, _, words), *_) in jobs.items():
        if name in refusals or "refused" in words:
            if name not in refusals or words != ["refused", refusals[name].code]:
                faults.append(f"{name}: {refusals.get(name, 'not refused')}")
            continue
        if (name in in_modules) == ("internal" in words):
            faults.append(f"{name}: in the wrong place")
        found = roles(text, name)
        for variable, role in [word.split("=") for word in words if "=" in word]:
            if found.get(variable, "-") != role:
                faults.append(f"{name}: {variable} is {found.get(variable)}")
    return "\n".join(faults)


def printed(gfortran, path, flags):
    def run(*command):
        threads = {**os.environ, "OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}
        done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, env=threads)
        assert done.returncode == 0, f"{flags}\n{done.stderr}"
        return done.stdout

    run(gfortran, "-w", *flags, path.name, "-o", "program")
    return run("./program")


def compare(gfortran, old, new, builds):
    text = old.read_text()
    for switch in [[], *([flag] for mark, flag in SWITCHES.items() if mark in text)]:
        expected = printed(gfortran, old, ["-O0", *switch])
        for flags in builds:
            assert printed(gfortran, new, flags + switch) == expected


@pytest.mark.parametrize("program", OWN, ids=lambda program: program.name)
def test_a_program_keeps_its_behaviour(program, tmp_path, gfortran):
    old = tmp_path / program.name
    old.write_bytes(program.read_bytes())
    jobs = marked(old.read_text())

    new, refusals = outlined(old, jobs)

    assert unmet(new, jobs, refusals) == ""
    compare(gfortran, old, new, [CHECKED, OPTIMISED])


@pytest.mark.parametrize("case", ACCEPTANCE, ids=lambda case: case.name)
def test_an_acceptance_case_keeps_its_behaviour(case, tmp_path, gfortran):
    old, text = tmp_path / case.name, case.read_text()
    old.write_text(text)
    jobs = marked(text)
    for ((_, _, words),) in jobs.values():
        is_inside = "end module" not in text[text.index("!>") :] or case.stem in STAY_INSIDE
        words += ["internal"] * ("! expect: either" in text or is_inside)

    new, refusals = outlined(old, jobs)

    assert unmet(new, jobs, refusals) == ""
    compare(gfortran, old, new, [OPTIMISED])
