"""Run and sweep folders on disk: their format, taking and saving to one, and reading one as data."""
