"""Running a user's scenario file, and finding out which modules and files it depends on."""
