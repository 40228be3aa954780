"""The public objects. `fortflow.__all__` lists what is promised."""
