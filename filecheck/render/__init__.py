"""Turns a trace into text: LLVM's messages, the annotated input, and the explanation. Not imported by a quiet pass."""
