"""The races of a region.

Invariant: without callees the answer rests only on the routine and on the effects of its calls.
It then names the variables that may race in a callee, which a second search looks into.
"""

from typing import final

from fortflow.analysis.faults.arguments import has_bodies
from fortflow.analysis.races import regions
from fortflow.analysis.races.locations import Paths, key_of
from fortflow.analysis.races.locks import may_lock
from fortflow.analysis.races.pairs import Race
from fortflow.analysis.races.regions import Region
from fortflow.analysis.races.tasks import Tasks
from fortflow.analysis.races.teams import Team
from fortflow.analysis.races.walk import CALL, Callees, Touch, Walk, no_callees, no_site


@final
class Search:
    def __init__(self, region: Region) -> None:
        self.region = region
        region.find_writes()
        walked = Walk(region, region.written, no_callees, no_site)
        found = _races(walked)
        flow = region.routine.flow
        calls = [step.site for step in walked.steps if step.kind == CALL]
        # Between two calls that may be to a lock, only the second search can tell.
        is_locked = len([e for e in calls if e is not None and may_lock(flow, e)]) > 1
        self.races = [] if is_locked else [race for race in found if race.is_certain()]
        below: set[Touch] = set()
        for step in walked.steps:
            if step.touch is not None and step.site is not None and has_bodies(flow, step.site):
                below.add(step.touch)
        keys = {e.write.location.key for e in found if is_locked or {e.write, e.other} & below}
        keys |= region.hidden.keys | _read_unseen(region)
        self.suspects = sorted(keys - {race.write.location.key for race in self.races})


def races_in_callees(region: Region, suspects: set[str], callees: Callees) -> list[Race]:
    region.find_writes()
    wanted = Paths()
    for key, path in region.written.exact:
        if key in suspects:
            wanted.add(key, path)
    return [race for race in _races(Walk(region, wanted, callees, may_lock)) if race.is_certain()]


def _races(walked: Walk) -> list[Race]:
    return Tasks(walked).races() if walked.region.kind == regions.TASKS else Team(walked).races()


def _read_unseen(region: Region) -> set[str]:
    """Return what the region writes, and one of its callees reads without being passed it."""
    routine, reads = region.routine, 0
    history, table = routine.history, routine.flow.solver.table
    for index in history.calls(2 * region.first, 2 * region.last + 1):
        reads |= routine.flow.outcomes[history.sites[index].index].reads
    found: set[str] = set()
    for variable in routine.uses.written(2 * region.first, 2 * region.last + 1) if reads else []:
        if any(reads >> entry.index & 1 for entry in table.by_root.get(variable.root(), [])):
            found.add(key_of(variable))
    return found
