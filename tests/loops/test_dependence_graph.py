"""The direction vectors of the dependence graph, and what reshaping costs."""

from itertools import product
from random import Random

import pytest

import fortflow
from counting import steps
from fortflow.analysis.dependences.graph import Graph
from fortflow.analysis.loops.verdicts import Loops
from fortflow.project.loops import options_for

NEST = """\
subroutine s(a)
  integer :: a(-99:99, -99:99), i, j
  do i = {}
    do j = {}
      a({}, {}) = a({}, {})
    end do
  end do
end
"""
RANGES = {"1, 5": range(1, 6), "6, 1, -1": range(6, 0, -1), "1, 8, 3": range(1, 9, 3)}


def project_of(text, folder):
    (folder / "s.f90").write_text(text)
    return fortflow.Project(folder / "s.f90", cache=False, jobs=1, config=False)


def found_edges(text, folder):
    analyses = project_of(text, folder).routine("s")._view.analyses
    loops = Loops(analyses.flow, options_for(analyses.file, set(), False))
    graph, nest = Graph(loops.routine, loops.passing), loops.structure.loops
    body = graph.references.within(nest[1].first, nest[1].last)
    edges = graph.dependences(graph.pairs(body, body), graph.nest(nest), ["<*", "=<"], 99)
    return {(each.kind(), each.vector) for each in edges}


def true_edges(ranges, subscripts):
    """Run the nest, and compare each iteration with each later one."""
    iterations, found = list(product(*map(enumerate, ranges))), set()
    cells = [[p * i + q * j + r for p, q, r in subscripts] for (_, i), (_, j) in iterations]
    for (one, mine), (other, theirs) in product(zip(iterations, cells, strict=True), repeat=2):
        vector = "".join(
            "=<>"[(b > a) - (b < a)] for (a, _), (b, _) in zip(one, other, strict=True)
        )
        met = {
            "flow": mine[:2] == theirs[2:],
            "anti": mine[2:] == theirs[:2],
            "output": mine[:2] == theirs[:2],
        }
        found |= {(kind, vector) for kind, meets in met.items() if meets and one < other}
    return found


@pytest.mark.parametrize("seed", range(60))
def test_affine_subscripts_get_exactly_their_vectors(seed, tmp_path):
    rng = Random(seed)
    bounds = rng.choices(list(RANGES), k=2)
    slopes = (
        [(1, 0), (0, 1)] * 2 if seed % 2 else rng.choices([*product([0, 1, 2, -1], repeat=2)], k=4)
    )
    subscripts = [(*slope, rng.randint(-2, 2)) for slope in slopes]
    text = NEST.format(*bounds, *["({})*i + ({})*j + ({})".format(*each) for each in subscripts])
    assert found_edges(text, tmp_path) == true_edges([RANGES[each] for each in bounds], subscripts)


def repeated(how, count):
    """Return one long loop to split, or else many small nests."""
    nest = "do i = 1, n\ndo j = 1, n\nt = b(i, j)\na(i, j) = t\nend do\nend do\n"
    long = "do i = 1, n\n" + "t = b(i, 1)\na(i, 1) = a(i, 1) + t\n" * count + "end do\n"
    body = {"split": long, "loops": "a = a + b\n" * count}.get(how, nest * count)
    return f"subroutine s(a, b, n)\nreal :: a(n, n), b(n, n)\n{body}end\n"


@pytest.mark.parametrize("how", ["interchange", "fuse", "split", "tile", "loops"])
def test_work_follows_the_size_of_the_text(how, tmp_path):
    def work(count):
        routine = project_of(repeated(how, count), tmp_path).routine("s")
        targets = routine if how == "loops" else routine.loops
        change = fortflow.reshape(targets, how, [4, 4] if how == "tile" else [])
        counted = steps(lambda: change.files)
        assert change
        return counted

    work(2)
    assert work(160) < 4.6 * work(40)
