"""What each statement touches, on the control-flow graph of its routine."""
