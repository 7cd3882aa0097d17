"""Editing source text in place, guided by its syntax tree, so that all else stays as it was.

It rests on `ast` because the same rules run at every start of `tf1-queues run`, which cannot
afford a concrete syntax tree.
"""
