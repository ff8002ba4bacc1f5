"""Rewrites a rule into plain loops before it is typed. It works on numba's IR, so it needs no source file.

Lambdas, local functions, comprehensions and generators never exist as values. Each is copied to the place where it
is called or looped over, and so is any function that is handed one. A built-in such as `max` or `map` first gives way
to its plain definition in `standins`. `calls` decides what is copied, `body` copies it, `generators` joins a generator
to its loop, and `displays` deals with dicts, sets and global tables.
"""
