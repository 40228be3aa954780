"""The two ways of joining a chain's links agree, on any graph."""

import random

import pytest

import fortflow


@pytest.mark.parametrize("seed", range(20))
def test_dense_and_sparse_joins_agree(seed, tmp_path):
    pick = random.Random(seed)
    forms = ["if (k > 0) goto {0}", "v{1} = v{2}", "if (k > 1) v{1} = 1", "goto ({0}, 1, 9) k"]
    forms = forms * 4 + ["goto {0}", "if (k > 2) return"]
    lines = [
        f"{label} " + pick.choice(forms).format(*(pick.randint(1, n) for n in (60, 9, 9)))
        for label in range(1, 61)
    ]
    file = tmp_path / "web.f90"
    file.write_text("\n".join(["subroutine web(k)", *lines, "end\n"]))
    chains = fortflow.Project(file, cache=False)._program.load(str(file)).units[0].chains

    def sources(chain, join):
        links = chains.place_links(chain)
        join(links)
        chains.at = [None] * len(chains.at)
        return {link.block: {source.block for source in link.sources} for link in links}

    chains.gather()
    assert len(chains.chains) > 5
    for chain in chains.chains:
        assert sources(chain, chains.join_dense) == sources(chain, chains.join_sparse)
