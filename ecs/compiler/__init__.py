"""From plain functions to one cached, compiled call.

`source` writes the tick loop, `reach` hashes all the code it can reach, and `program` puts them together. The rest
use numba's internals: `pipeline`, `view_types`, `lowering` and `primitives` teach it to compile views, and `cache`
keeps the result.
"""
