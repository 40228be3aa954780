"""Replaces calls by the bodies that they call. `planner.plan_inline` is the way in."""
