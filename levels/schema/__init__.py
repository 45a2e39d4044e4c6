"""What a level may say: each key's validator, its JSON Schema and its reference table.

It may import from `yaml`.
"""
