"""From a model and its systems to one cached, compiled call.

`plan` binds the systems and lays out the header (`layout`). `ordering` decides which of them share a loop and which go
by lot, `tick_source` and `table_ops` write that as Python, and `program` runs it as it is or hands it to the `backend`.
"""
