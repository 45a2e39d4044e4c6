"""The integrators, which move the bodies that touch nothing."""
