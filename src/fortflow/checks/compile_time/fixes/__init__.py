"""The fixes of the group `compile-time`. Only a rule's `fix` imports them."""
