"""Real bugs, given to an agent with the tests of their fixes held back."""
