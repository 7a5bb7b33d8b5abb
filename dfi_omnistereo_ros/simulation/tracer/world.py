"""A scene as flat arrays, and the meaning of their columns."""

from typing import Any, NamedTuple

# Boxes in a hierarchy have 16-bit coordinates. They span the world, or the cube −0.5..0.5 of a mesh.
WORLD_EXTENT = 655.0
GRID_STEPS = 65535
MAX_LEAF_SIZE = 4
# A child is the index of a node, one of these two markers, or FIRST_LEAF − (first · MAX_LEAF_SIZE + count − 1).
DONE = -1
LEAVE_MESH = -2
FIRST_LEAF = -3

# An instance is a shape in the cube −0.5..0.5, scaled, turned and moved. Its row begins with its three axes.
CENTRE = 9
INVERSE_SIZE = 12
SHAPE = 15  # BOX, CYLINDER or a mesh's root node
FIRST_MATERIAL = 16
INSTANCE_COLUMNS = 17
BOX = -1
CYLINDER = -2

# A material.
COLOUR = 0
TEXTURE = 3
CONTRAST = 4
TILE = 5
TURN = 6
SHIFT = 7
STAIN_TEXTURE = 8
STAIN_CONTRAST = 9
STAIN_TILE = 10
SPECULAR = 11
ROUGHNESS = 12
GLOW = 13

# A lamp's row begins with its position. Lamp 0 is the sun.
LAMP_COLOUR = 3
LAMP_RADIUS = 6
LAMP_DOWNWARD = 7

# The sky.
HORIZON = 0
ZENITH = 3
CLOUD_COLOUR = 6
AMBIENT = 9
CLOUD_TEXTURE = 12
CLOUD_COVER = 13
CLOUD_SCALE = 14
PANORAMA = 15
SKY_TURN = 16


class Stock(NamedTuple):
    """The meshes and textures, which all scenes share."""

    nodes: Any  # N × 4 int64: two children's boxes in three words, then the children
    triangles: Any  # T × 9 float32: a corner and two edges
    normals: Any  # T × 9 int8
    parts: Any  # T uint8
    texels: Any  # int32, RGB in the low bytes; each texture is square and followed by its mip levels
    textures: Any  # K × 2 int64: first texel, side
    texture_means: Any  # K × 3 float32


class Scene(NamedTuple):
    nodes: Any
    instances: Any
    materials: Any
    lamps: Any
    sky: Any
