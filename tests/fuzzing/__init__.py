"""A differential fuzzer: random rules, run compiled, under `debug`, and as plain Python on plain objects.

python -m tests.fuzzing --rules 5000 --seed 1
"""
