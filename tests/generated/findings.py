"""Requires that no certain finding of `check` contradicts a run, which is well defined."""

# A statement that ran can be guilty of none of these.
RULES = ["uninitialised", "unreachable", "aliased-arguments", "intent-violation"]
# The programs are made without these faults on any path.
NEVER = [
    "argument-mismatch",
    "common-mismatch",
    "absent-optional",
    "use-after-deallocate",
    "maybe-unset-output",
    "intent-out-loses-value",
]


def false_findings(listing, project, flows):
    position = listing.positions.get
    ran = {position(node)[0] for flow in flows for node in flow.write + flow.read if position(node)}
    was_read = {position(flow.write[-1]) for flow in flows}
    found = []
    for finding in project.check(select=[*RULES, "dead-store"]):
        line, column = finding.location.line, finding.location.column
        if "from the namelist" in finding.message:
            continue  # it is about the input, which is not logged, and not the write at its place
        if (line, column) in was_read if finding.rule == "dead-store" else line in ran:
            found.append(str(finding))
    return found + [str(each) for each in project.check(select=NEVER)]
