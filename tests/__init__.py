"""A package, so that its folders are `tests.lab` and so on: the bare names are the source folders', and users'."""
