"""From plain functions to one cached, compiled call.

`source` and `chores` write the tick loop, `reach` hashes all the code it can reach, and `program` puts them together.
The rest use numba's internals. `pipeline` takes each function through `passes`. `view_types`, `lowering`, `arithmetic`,
`primitives` and `aliasing` turn it into LLVM's instructions, and `library` optimises the whole. `cache` keeps the
result, and `shelf` the part that an edit leaves alone.
"""
