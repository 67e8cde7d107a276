"""Compiled code that counts faster than array code does, and must give the same counts."""
