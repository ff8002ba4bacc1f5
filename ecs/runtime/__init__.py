"""A plan at work: the arenas' memory, the threads, the Python steps, and what is read back."""
