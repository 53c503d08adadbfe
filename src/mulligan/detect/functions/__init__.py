"""What the probes need to know about the functions of a change. Nothing here blocks: it feeds proof and doubts.

function.py   one function, and whether it adds to the product
changed.py    which functions are new or changed
reach.py      what runs when a file is loaded, and what older code leads to
stubs.py      the new functions that do nothing yet
bodies/       the same files, with functions hollowed or made to record that they ran
skipped.py    the new tests that never run
tokens.py     code as its words and literals, which is all that every grammar has in common
branches.py   the branches that give a constant, read from those
one_input.py  those among them that were cut to fit one test
"""
