"""A bag's evaluation as one HTML file that needs no other."""

import base64
import io
from html import escape
from typing import Any

import numpy as np
from PIL import Image

from ..errors import missing_extra
from .bags import BagEvaluation
from .metrics import table

with missing_extra("report"):
    from matplotlib.figure import Figure

_STYLE = (
    "body{font:15px sans-serif;max-width:1100px;margin:2em auto;padding:0 1em}img{max-width:100%}pre{overflow:auto}"
)


def _embedded(data: io.BytesIO, kind: str, caption: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"
    return f'<figure><img src="{source}" alt="{escape(caption)}"><figcaption>{escape(caption)}</figcaption></figure>'


def _plots(evaluation: BagEvaluation, results: dict[str, Any]) -> str:
    figure, bins, data = Figure((11, 6), layout="constrained"), results["by_range"], io.BytesIO()
    (error, coverage), (over_time, latency) = figure.subplots(2, 2)
    names = [f"{row['from_m']:g}+" for row in bins]
    error.bar(names, [100 * (row["mare"] or 0) for row in bins])
    error.set(xlabel="true range (m)", ylabel="mean relative error (%)")
    coverage.bar(names, [100 * row["coverage"] for row in bins])
    coverage.set(xlabel="true range (m)", ylabel="coverage (%)", ylim=(0, 100))
    stamps, errors, _, seconds = np.array(evaluation.timeline).T
    over_time.plot(stamps - stamps[0], 100 * errors)
    over_time.set(xlabel="time (s)", ylabel="mean relative error (%)", ylim=(0, None))
    latency.plot(stamps - stamps[0], 1e3 * seconds)
    latency.set(xlabel="time (s)", ylabel="latency (ms)", ylim=(0, None))
    figure.savefig(data, format="png")
    return _embedded(data, "png", "Error and coverage by range; error and latency over time.")


def headline(results: dict[str, Any]) -> str:
    latency = results["latency_ms"]
    return (
        f"Against {results['truth']}: {100 * results['coverage']:.0f}% of labelled pixels have depth."
        f" Latency: median {latency['median']:.0f} ms, 99th percentile {latency['p99']:.0f} ms."
    )


def html_report(evaluation: BagEvaluation, results: dict[str, Any]) -> str:
    title = escape(f"Depth evaluation of {evaluation.replay.recording.path.name}")
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
        f"<style>{_STYLE}</style><h1>{title}</h1>",
        f"<p>{escape(headline(results))} {escape(evaluation.replay.summary())}.</p>",
        f"<pre>{escape(table(results['scores']))}</pre>",
        _plots(evaluation, results),
        "<h2>Worst frames</h2><p>Image, depth and relative error. Black is unknown.</p>",
    ]
    for error, name, picture in evaluation.worst.items:
        Image.fromarray(picture).save(data := io.BytesIO(), "JPEG", quality=85)
        parts.append(_embedded(data, "jpeg", f"{name}: {100 * error:.1f}% mean relative error"))
    return "\n".join([*parts, "</html>\n"])
