"""The text format of docs/text.md, written a second time, over values that other readers decode.

It shares nothing with the C code and prefers the obvious way to the quick one, so that the two are
unlikely to be wrong together.
"""
