"""From what a user names (a built-in, a file or a run folder) to a scenario with its settings, inputs and brains."""
