"""Words for agents and people: guidance, hand-offs, reports and the channels that carry them."""
