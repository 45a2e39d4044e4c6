"""Looks up, in the shape table, the triangle and the material that a contact or a hit is on."""

from __future__ import annotations

from ...kernels import inline, subroutine
from .kinds import TRIANGULATED
from .shape_table import PackedMaterial, ShapeTable


@inline
def triangle_number(shape_table: ShapeTable, child: int, triangle: int) -> int:
    """A packed triangle's place in its shape's `triangles`. -1, for none, stays -1."""
    if triangle < 0:
        return -1
    mesh = shape_table.meshes[shape_table.children[child].shape]
    return shape_table.triangles[mesh.first_triangle + triangle].number


@inline
def material_of(shape_table: ShapeTable, child: int, number: int) -> PackedMaterial:
    """Of a child, or of its triangle of that number."""
    first = shape_table.children[child].first_material
    if first < 0 or number < 0:
        return shape_table.children[child].material
    return shape_table.materials[shape_table.triangle_materials[first + number]]


@subroutine
def material_name(shape_table: ShapeTable, collider: int, part: int, number: int) -> int:
    """Its digest, or 0. The part and the triangle may be those of a collider that has been replaced."""
    if collider < 0 or part < 0:
        return 0
    packed = shape_table.colliders[collider]
    for row in range(packed.first + part, packed.first + packed.count):
        child = shape_table.children[row]
        if child.part == part:
            known = child.kind & TRIANGULATED != 0 and number < shape_table.meshes[child.shape].count
            return material_of(shape_table, row, number if known else -1).name
    return 0
