"""A cluster of Dask's `distributed` gives the answers of one process."""

from pathlib import Path

import pytest

import fortflow

distributed = pytest.importorskip("distributed")
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    with distributed.Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("dask")),
    ) as client:
        yield client.get_executor()


QUESTIONS = {
    "analyze": lambda project: project.analyze(),
    "check": lambda project: list(map(str, project.check(select="all"))),
    "fix": lambda project: project.fix(select="all").diff(),
    "inline": lambda project: fortflow.inline(project.calls()).diff(),
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_cluster_gives_the_same_answer(question, executor):
    def answer(**where):
        folders = EXAMPLES / "model", EXAMPLES / "faults"
        return QUESTIONS[question](fortflow.Project(*folders, cache=False, **where))

    assert answer(executor=executor) == answer(jobs=1) and answer(jobs=1)


def test_the_work_is_done_on_the_cluster(executor):
    with distributed.get_task_stream() as stream:
        fortflow.Project(EXAMPLES / "model", cache=False, executor=executor).analyze()

    assert stream.data
