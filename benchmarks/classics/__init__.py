"""Classic agent-based models, written as a newcomer would write them. They measure untuned code, so never tune them.

Each module has a `scenario`, whose `ticks` is the length of a run, and `statistics(world)` for comparing two runs.
They use only what the released version compiles, because it runs them too.
"""
