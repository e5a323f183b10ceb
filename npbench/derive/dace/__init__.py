"""From a NumPy reference to the text of a `dace.program` made of explicit maps and tasklets.

DaCe's own reading of NumPy refuses about half of ordinary code and differs silently in promotion, negative
indices, rebinding and overlap. Here NumPy's rules are applied first, and DaCe gets what they amount to.
Nothing in this package imports DaCe.
"""
