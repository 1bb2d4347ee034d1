"""Tiers and time boxes: the policy, the files, and moves that lose nothing."""
