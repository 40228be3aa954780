def missed_steps(listing, project, flows, counts):
    return []
