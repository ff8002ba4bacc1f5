"""Plain functions that are compiled in place of Python's library, where numba's is missing or gives another value.

Those that `library` lists are copied into the rule before it is typed, so they can take lambdas and generators. The
others are chosen by their arguments' types and called; their optional parameters default to None. All are checked as
rules are, and a failure in one is put down to the rule's line.
"""
