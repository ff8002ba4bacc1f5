"""From plain functions to one cached, compiled call.

`source` writes the tick loop, `reach` hashes all the code it can reach, `program` caches and loads it, and
`pipeline`, `view_types` and `lowering` teach numba to compile views. Only those last three and `primitives` use
numba's internals.
"""
