"""How many cores this process may use."""


def usable_cores() -> int:
    """The machine's, less those that affinity (Slurm, taskset) or a cgroup quota (Docker, Kubernetes) withholds."""
    from loky import cpu_count

    return cpu_count()
