"""What a tool call would make of the files, worked out before it is made."""
