"""Where keys, counts and indexes come from, whatever today's values are.

An abstract interpreter: every expression is traced once to a `Shape` that stands for all the
values it could have. Both branches of a conditional count, and a variable's default says only
what kind of thing it holds and where someone would edit it.
"""
