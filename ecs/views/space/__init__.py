"""Grids and planes: places, layers, the verbs that query a kind, and the indexes behind them."""
