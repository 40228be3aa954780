"""Moves runs of statements into a new routine. `planner.plan_outline` is the way in."""
