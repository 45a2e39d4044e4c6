"""The solver: moves the bodies that have contacts or joints, eight constraints at a time.

A tick is cut into sub-steps. Each kicks the bodies with their forces, applies the last sub-step's impulses
again, corrects them once against soft springs that also push overlaps apart, lets the bodies coast, and
corrects them once more rigidly, which takes the push's speed back out. The first kick is a half and another
half ends the tick, so velocities and positions belong to the same instant and the method is second order.

The state stays in float64. The solver works in float32 on velocities and on changes of pose.
"""
