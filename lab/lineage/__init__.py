"""Who descends from whom, from the births and deaths that `run --out` recorded."""
