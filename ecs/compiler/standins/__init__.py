"""Plain functions that are compiled in place of built-ins, `math` and numpy, where numba's would give another value.

They are checked as rules are, and a failure in one is put down to the rule's line. Optional parameters default to None.
"""
