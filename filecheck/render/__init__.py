"""Turns the matcher's verdict into text. A run that passes quietly never imports this package.

`report` is the way in, and puts three things in order:

1. LLVM's messages, byte for byte. `diagnostics` writes them, `printer` lays them out, and `fuzzy` finds the
   "possible intended match".
2. LLVM's annotated input, from `dump`.
3. Our own `help:` lines, from `explain`. It uses `nearmiss` to find the closest input line, `hints` to suggest a
   reason, and `excerpt` to draw lines. The first two try out variants of the failed pattern through `probe`.
"""
