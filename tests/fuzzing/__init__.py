"""A differential fuzzer: random rules, run compiled, under `debug`, and as plain Python on plain objects.

cd tests && python -m fuzzing --rules 5000 --seed 1
"""
