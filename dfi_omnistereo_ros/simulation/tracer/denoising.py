"""Smooths the noisy light within each surface (an à-trous filter), and only then multiplies it with the textures."""

from typing import Any

from numpy import float32

from .compiler import kernel
from .shading import ALBEDO, BLUR, BOUNCED, EMITTED, LAMP_SHARE, LAMPS, MIRROR, MIRRORED, NORMAL, OFFSET, SUN, SUN_SHARE
from .vectors import add, add_scaled, dot, grey, length, load_planes, multiply, scale, store_planes, subtract

# The widest step between taps, in samples, for each kind of light.
BOUNCED_STEP = 16
LAMP_STEP = 8
SUN_STEP = 1
_MIRROR_STEP_PER_ROUGHNESS = float32(150)
_ONE = float32(1)
_ZERO = float32(0)


@kernel
def smooth(arguments: Any, y: int, x: int, stack: Any) -> None:
    """One pass of 3 × 3 taps that are `step` apart."""
    exact, source, target, step = arguments
    offset = load_planes(exact, OFFSET, y, x)
    normal = load_planes(exact, NORMAL, y, x)
    blur = exact[BLUR, y, x]
    smooths_mirror = float32(step) <= _ONE + blur * _MIRROR_STEP_PER_ROUGHNESS
    tolerance = float32(0.004) * length(offset) + float32(0.002)
    bounced = load_planes(source, BOUNCED, y, x)
    mirrored = load_planes(source, MIRRORED, y, x)
    sun = source[SUN_SHARE, y, x]
    lamps = source[LAMP_SHARE, y, x]
    total = mirror_total = _ONE
    for down in range(-1, 2):
        for across in range(-1, 2):
            row = y + down * step
            column = x + across * step
            if (down == 0 and across == 0) or not (0 <= row < exact.shape[1] and 0 <= column < exact.shape[2]):
                continue
            parallel = float32(5) * dot(normal, load_planes(exact, NORMAL, row, column)) - float32(4)
            apart = subtract(load_planes(exact, OFFSET, row, column), offset)
            coplanar = _ONE - abs(dot(normal, apart)) / (tolerance + float32(0.05) * length(apart))
            if parallel <= _ZERO or coplanar <= _ZERO:
                continue
            weight = parallel * coplanar * (float32(0.7) if down * across == 0 else float32(0.49))
            total += weight
            bounced = add_scaled(bounced, load_planes(source, BOUNCED, row, column), weight)
            sun += weight * source[SUN_SHARE, row, column]
            lamps += weight * source[LAMP_SHARE, row, column]
            if smooths_mirror and exact[BLUR, row, column] == blur:
                mirror_total += weight
                mirrored = add_scaled(mirrored, load_planes(source, MIRRORED, row, column), weight)
    store_planes(target, BOUNCED, y, x, scale(bounced, _ONE / total))
    store_planes(target, MIRRORED, y, x, scale(mirrored, _ONE / mirror_total))
    target[SUN_SHARE, y, x] = sun / total if step <= SUN_STEP else source[SUN_SHARE, y, x]
    target[LAMP_SHARE, y, x] = lamps / total if step <= LAMP_STEP else source[LAMP_SHARE, y, x]


@kernel
def compose(arguments: Any, y: int, x: int, stack: Any) -> None:
    """A pixel's colour: the mean of its samples."""
    exact, light, colours, grid = arguments
    total = grey(0)
    for row in range(y * grid, (y + 1) * grid):
        for column in range(x * grid, (x + 1) * grid):
            bounced = multiply(load_planes(exact, ALBEDO, row, column), load_planes(light, BOUNCED, row, column))
            mirrored = multiply(load_planes(exact, MIRROR, row, column), load_planes(light, MIRRORED, row, column))
            total = add(add(total, load_planes(exact, EMITTED, row, column)), add(bounced, mirrored))
            total = add_scaled(total, load_planes(exact, SUN, row, column), light[SUN_SHARE, row, column])
            total = add_scaled(total, load_planes(exact, LAMPS, row, column), light[LAMP_SHARE, row, column])
    colours[y, x, 0], colours[y, x, 1], colours[y, x, 2] = scale(total, _ONE / float32(grid * grid))
