"""What a run writes: traces, tables, plots and video.

It may import from `support`.
"""
