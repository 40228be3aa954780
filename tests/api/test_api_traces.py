"""The objects of a trace, what it reads, and what it costs."""

import pytest

import fortflow
from counting import steps


def project_of(folder, cache=False, **texts):
    for name, text in texts.items():
        (folder / f"{name}.f90").write_text(text)
    return fortflow.Project(folder, jobs=1, cache=cache, config=False)


def test_steps_form_a_tree_with_further_links(tmp_path):
    project = project_of(
        tmp_path, a="read *, a\nb = a\nc = &\n  a\nprint *, b + c\nd = b + c\nend\n"
    )
    found = fortflow.trace(project, tmp_path / "a.f90", 6, "D")
    (start,) = found.starts
    b, c = start.children
    assert [step.text for step in found] == ["d = b + c", "b = a", c.text, "read *, a"]
    assert (c.name, c.kind, c.depth, c.parent, c.unit.name) == ("c", "write", 1, start, "main")
    assert b.children == b.links == c.links == [found[-1]]
    assert c.children == []
    assert (found[-1].end, found.is_complete, found.forward) == ("input", True, False)
    read = fortflow.trace(project, tmp_path / "a.f90", 1, "a", forward=True)[2]
    assert (read.location.line, read.mention.line, read.mention.column) == (3, 4, 3)
    with pytest.raises(fortflow.InputError, match="must not be negative"):
        fortflow.trace(project, tmp_path / "a.f90", 6, "d", depth=-1)


def test_only_the_files_on_the_way_are_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    others = {f"o{n}": f"subroutine o{n}(x)\nprint *, x\nend\n" for n in range(5)}
    calls = "".join(f"call {name}(x)\n" for name in others)
    texts = {
        "main": f"call fill(x)\n{calls}call show(x)\nend\n",
        "fill": "subroutine fill(x)\nread *, x\nend\n",
        "show": "subroutine show(x)\nprint *, x\nend\n",
    }
    project_of(tmp_path, True, **texts, **others).analyze()
    project = project_of(tmp_path, True)
    assert fortflow.trace(project, "show.f90", 2, "x")[-1].text == "read *, x"
    assert project.counts["parse"] == 3


def test_a_missing_operator_on_its_own_result_ends(tmp_path):
    text = "use gone\ntype(t) :: a, b\nread *, a\nb = a .op. a .op. a\nprint *, b\nend\n"
    project = project_of(tmp_path, a=text)
    assert 3 in [step.location.line for step in fortflow.trace(project, tmp_path / "a.f90", 5, "b")]


def conditional_sums(size):
    return "read *, x\n" + "if (k > 0) x = x + 1\n" * size + "print *, x\nend\n", size + 2


def helper_calls(size):
    helper = "function h(a)\nh = a\nend\n"
    return "read *, x\n" + "x = h(x)\n" * size + f"print *, x\nend\n{helper}", size + 2


def call_chain(size):
    chain = "".join(f"subroutine s{n}(x)\ncall s{n + 1}(x)\nend\n" for n in range(size))
    return f"read *, x\ncall s0(x)\nprint *, x\nend\n{chain}subroutine s{size}(x)\nx = -x\nend\n", 3


@pytest.mark.skipif(fortflow.COMPILED, reason="compiled code runs no lines of Python")
@pytest.mark.parametrize("forward", [False, True])
@pytest.mark.parametrize("shape", [conditional_sums, helper_calls, call_chain])
def test_the_work_is_linear(tmp_path, shape, forward):
    def work(size):
        text, last = shape(size)
        project = project_of(tmp_path, a=text)
        project.analyze()
        line, found = 1 if forward else last, []
        count = steps(
            lambda: found.extend(
                fortflow.trace(project, project.files[0], line, "x", forward=forward)
            )
        )
        assert {1, last} <= {step.location.line for step in found}
        return count

    assert work(400) < 5 * work(100)
