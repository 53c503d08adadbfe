"""One model of code for every language. `grammars` holds all that differs between their syntax trees."""
