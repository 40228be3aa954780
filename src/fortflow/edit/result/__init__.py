"""The result check. It asks only the core, so that it shares no mistake with a planner."""
