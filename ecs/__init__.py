"""Entities, components, systems and the app that runs them."""
