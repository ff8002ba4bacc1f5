"""Many runs of one scenario, here or on workers."""
