"""One self-contained page that shows a calibration."""

import base64
from html import escape

import cv2
import numpy as np

from ...calibration.pair_pose import PairPoseFinder
from ...calibration.sectors import SECTORS, SectorErrors
from ...depth.mask import mask_on
from ...geometry.alignment import Alignment
from ...geometry.rectification import views_of
from ...viz.pictures import overview
from .procedure import Findings
from .verdict import Verdict

_WIDTH = 1440
_STYLE = """
body { font: 16px/1.5 sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em }
img { width: 100% }
th { text-align: left; vertical-align: top; padding-right: 1.5em; white-space: nowrap }
.sectors { width: 100%; border-collapse: collapse; table-layout: fixed; font-size: 12px }
.sectors td, .sectors th { text-align: center; padding: 8px 0; border: 1px solid #ddd }
.good { background: #cdeccd }
.faulty { background: #f3a6a6 }
"""


def alignment_picture(findings: Findings) -> np.ndarray:
    """Before above after. The top view is red and the bottom one cyan: once aligned, fringes lie above and below."""
    views = views_of(findings.rig, *findings.sample.pair)
    halves = []
    for alignment in (Alignment(), findings.sample.pose):
        _, top, bottom = PairPoseFinder(findings.rig).greys(views, alignment, _WIDTH)
        halves.append(np.dstack([top, bottom, bottom]))
    return np.vstack(halves)


def _depth_picture(findings: Findings) -> np.ndarray:
    frame = findings.frames[-1]
    colour = frame.colour.copy()
    hidden = ~mask_on(findings.mask, findings.rig, frame.grid)
    colour[hidden] = colour[hidden] // 2 + np.array([127, 0, 127], np.uint8)
    up = findings.rig.bottom.up
    return overview(colour[::up, ::up], frame.depth[::up, ::up])


def _image(rgb: np.ndarray, description: str) -> str:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return f'<img alt="{description}" src="data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}">'


def _sector_table(sectors: SectorErrors) -> str:
    def cell(error: float, is_faulty: bool) -> str:
        if np.isnan(error):
            return '<td class="faulty"></td>' if is_faulty else "<td></td>"
        return f'<td class="{"faulty" if is_faulty else "good"}">{error:.2f}</td>'

    azimuths = "".join(f"<th>{angle:+.0f}°</th>" for angle in np.degrees(SECTORS.azimuth(range(SECTORS.width))))
    rows = (
        f"<tr><th>{np.degrees(SECTORS.elevation(row)):+.0f}°</th>{''.join(map(cell, *cells))}</tr>"
        for row, cells in enumerate(zip(sectors.error_deg, sectors.faulty, strict=True))
    )
    return f'<table class="sectors"><tr><th></th>{azimuths}</tr>{"".join(rows)}</table>'


def page(findings: Findings, verdict: Verdict, name: str) -> str:
    advice = "".join(f"<li>{escape(line)}</li>" for line in verdict.advice or ["Nothing: the rig is ready."])
    facts = "".join(f"<tr><th>{escape(key)}</th><td>{escape(fact)}</td></tr>" for key, fact in verdict.facts.items())
    return f"""<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><title>Calibration: {escape(name)}</title><style>{_STYLE}</style>
<h1>Calibration: {escape(name)}</h1>
<h2>What to do</h2><ul>{advice}</ul>
<h2>What was found</h2><table>{facts}</table>
<h2>Depth and mask</h2>
<p>The bottom camera's view, with the mask in purple, and its depth. Black has no depth.</p>
{_image(_depth_picture(findings), "The view and its depth")}
<h2>Error by direction</h2>
<p>The epipolar error in degrees that most matches reach, by azimuth and elevation.
Sectors above {findings.sectors.limit_deg:.2f}° are
masked. An empty one had too few matches, and goes by its neighbours above and below.</p>
{_sector_table(findings.sectors)}
<h2>Alignment</h2>
<p>Before and after. The top view is red and the bottom one cyan. Once they are aligned, the coloured fringes lie
straight above and below each thing.</p>
{_image(alignment_picture(findings), "Both views laid over each other")}
</html>
"""
