"""The rules of the two papers' experiments, as published. `ecotope.systems` exports them.

Their names key random streams, so renaming one changes the experiments' results.
"""
