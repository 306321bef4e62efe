"""Showing that two versions of a function, or of some statements, do the same.

Both become flow graphs (`statements`, `expressions`), with each call of a helper replaced by its body
(`inlining`), and the graphs are walked side by side (`lockstep`).
"""
