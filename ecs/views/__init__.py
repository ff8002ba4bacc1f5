"""What systems are handed: views of an arena's memory, whose methods are the verbs.

Each class is written once. As it stands it runs as plain Python; `ecs.compiler` compiles the same source.
"""
