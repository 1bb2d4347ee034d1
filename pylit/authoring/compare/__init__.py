"""Says how two runs of the same tests differ: `sides` pairs their results, `findings` and `timing` judge each pair."""
