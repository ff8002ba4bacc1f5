"""The commands that work on one scenario, genome or run."""
