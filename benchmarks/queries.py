"""Time fortflow's `next_accesses()` from the write of every assignment, for compare.py.

    python queries.py PATH

Finding the writes is set-up. Whatever a first query has to build is part of the time.
"""

import json
import sys
import time

import fortflow

if __name__ == "__main__":
    writes = [
        access
        for routine in fortflow.Project(sys.argv[1], jobs=1, cache=False).routines
        for statement in routine.statements
        if statement.kind == "assignment"
        for access in statement.accesses
        if access.kind == "write"
    ]
    began = time.process_time()
    answers = sum(len(write.next_accesses()) for write in writes)
    seconds = time.process_time() - began
    print(json.dumps({"queries": len(writes), "answers": answers, "seconds": seconds}))
