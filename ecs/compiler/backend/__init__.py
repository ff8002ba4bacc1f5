"""The only code that knows numba's insides and LLVM.

`session` takes each function through `passes`. `view_types`, `lowering`, `arithmetic`, `primitives` and `aliasing` turn
it into LLVM's instructions, `semantics` gives a rule Python's meaning, and `linking` optimises the whole. `cache` keeps
the result. `compat` lists every private name that all this relies on.
"""
