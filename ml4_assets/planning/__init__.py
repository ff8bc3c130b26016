"""Decide everything about features once: roles, selection, mining, and the recipe.

Start at ``planner``. These words recur:

- A *twin* is a numeric stand-in for a categorical, such as its target mean or its count.
- An *operand* is a column that others may be derived from.
- *Mining* finds the pairs of operands that are worth combining.
- A *prune* drops columns, and a *probe* measures on held-out rows what that cost.
- A *family* in ``families`` plans one group of steps. A *model family* is GBM, LR and so on.
"""
