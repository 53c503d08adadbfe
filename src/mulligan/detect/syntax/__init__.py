"""One syntax tree for every language: parsing, lowering, scope, constants, and terms as a view of it."""
