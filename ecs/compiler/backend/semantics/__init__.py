"""Makes a rule mean what it means in CPython, where numba's meaning differs.

`routes` decides how each operation is carried out: by instructions of ours (`scalars`, `elementwise`), by a plain
function from `standins`, by numba where it agrees with Python, or else by Python itself (`interpreter`). `lowering`
follows those routes. `names`, `origins` and `loops` look at a function as a whole.
"""
