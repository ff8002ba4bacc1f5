"""What a user declares: components, settings, systems and spaces, and how they fit together. No memory, no numba."""
