"""A session of the live view, carried to a browser's page or a notebook's widget."""
