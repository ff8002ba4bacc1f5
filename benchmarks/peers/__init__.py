"""The other side of each benchmark: other libraries, plain Python and hand-fused loops. None imports ecotope."""
