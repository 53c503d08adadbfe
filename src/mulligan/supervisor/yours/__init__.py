"""The person's own work, in a checkout that they share with the agent.

`inventory` lists what is theirs when the run starts, and `saves` logs what they write while it goes on. `keeping`
puts those saves back wherever Mulligan itself went over them, and `wipes` gives back what the agent discarded.
Whatever is still not in the tree when the run rests, `missing` names and can bring back.
"""
