"""Lists, dicts and sets in a rule.

`kinds` has their types, and `inference` works out what each holds. A list is laid out as numba's is, but `lists`
makes it on the stack where it can, and `memory` counts its references. A dict or a set is three lists. `constants` lays
out the global ones, which are read-only. Their methods are plain functions in `standins`.
"""
