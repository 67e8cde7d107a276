"""The loops that many measures share, as array code. A backend may have a kernel for each.

A measure calls one through `Coarse.run`, and hands it the arithmetic for one vector or one pair.
"""
