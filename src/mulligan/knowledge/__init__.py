"""Facts that several parts need, each written once. A hook loads these, so they use the standard library alone."""
