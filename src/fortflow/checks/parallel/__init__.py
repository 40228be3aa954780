"""The rules of the group `parallel`."""

from fortflow.checks.parallel import data_race, private_lost, private_uninitialised, stale_data

RULES = [data_race.RULE, private_uninitialised.RULE, private_lost.RULE, stale_data.RULE]
