"""Finds avoidance in a change. It reads two trees and runs nothing. `engine.inspect_change` is the way in."""
