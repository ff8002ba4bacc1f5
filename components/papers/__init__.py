"""Components that only the two papers' experiments need. `ecotope.components` exports them."""
