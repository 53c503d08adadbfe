"""The library. What is public is listed in `mulligan.__all__`."""
