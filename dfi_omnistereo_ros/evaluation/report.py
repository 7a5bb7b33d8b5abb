"""A bag's evaluation as one HTML file that needs no other."""

import base64
import io
from dataclasses import asdict
from html import escape
from typing import Any

import numpy as np
from PIL import Image

from ..errors import missing_extra
from ..settings import Settings
from .bags import BagEvaluation
from .metrics import printable, table
from .scans import RANGE_MARGIN, RANGE_TOLERANCE, REACH

with missing_extra("report"):
    from matplotlib.figure import Figure

_STYLE = (
    "body{font:15px sans-serif;max-width:1100px;margin:2em auto;padding:0 1em}img{max-width:100%}pre{overflow:auto}"
)
_TERMS = {
    "Coverage": "The share of the pixels with a true range that were given a depth. Errors count only these.",
    "MAE, RMSE": "The mean absolute error, and the root of the mean squared error.",
    "MARE": "The mean of the absolute error divided by the true value.",
    "LRCE": "The mean error of the step from the panorama's last column to its first.",
    "Latency": "The time from a pair's messages to its depth, on the computer that ran this evaluation.",
    "Blocked": f"A beam on which the truth shows an obstacle or a drop within {REACH:g} m.",
    "Seen": f"A blocked beam that ends there or sooner, allowing {RANGE_TOLERANCE:.0%} and {RANGE_MARGIN:g} m.",
    "Cleared": "A blocked beam that reaches farther: it calls a way free that is not.",
    "Phantom": f"A beam that ends within {REACH:g} m, where the truth shows only floor.",
    "Unknown": "A beam that is NaN. It neither marks nor clears.",
}


def _embedded(data: io.BytesIO, kind: str, caption: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"
    return f'<figure><img src="{source}" alt="{escape(caption)}"><figcaption>{escape(caption)}</figcaption></figure>'


def _plots(evaluation: BagEvaluation, results: dict[str, Any]) -> str:
    figure = Figure((11, 6), layout="constrained")
    bins = results["by_range"]
    (error, coverage), (over_time, latency) = figure.subplots(2, 2)
    names = [f"{row['from_m']:g}+" for row in bins]
    error.bar(names, [100 * (row["mare"] or 0) for row in bins])
    error.set(xlabel="true range (m)", ylabel="mean relative error (%)")
    coverage.bar(names, [100 * row["coverage"] for row in bins])
    coverage.set(xlabel="true range (m)", ylabel="coverage (%)", ylim=(0, 100))
    stamps, errors, seconds = np.array(evaluation.timeline).T
    over_time.plot(stamps - stamps[0], 100 * errors)
    over_time.set(xlabel="time (s)", ylabel="mean relative error (%)", ylim=(0, None))
    latency.plot(stamps - stamps[0], 1e3 * seconds)
    latency.set(xlabel="time (s)", ylabel="latency (ms)", ylim=(0, None))
    figure.savefig(data := io.BytesIO(), format="png")
    return _embedded(data, "png", "Error and coverage by range; error and latency over time.")


def _headline(results: dict[str, Any]) -> str:
    latency = results["latency_ms"]
    return (
        f"{printable(results['model'])} against {printable(results['truth'])}:"
        f" {100 * results['coverage']:.0f}% of labelled pixels have depth."
        f" Latency: median {latency['median']:.0f} ms, 99th percentile {latency['p99']:.0f} ms."
    )


def _scan_line(results: dict[str, Any]) -> str:
    share = {name: "-" if value is None else f"{value:.1%}" for name, value in results["scan"].items()}
    return (
        f"Scan: of the blocked beams {share['seen']} seen and {share['cleared']} cleared;"
        f" of all beams {share['phantom']} phantom and {share['unknown']} unknown."
    )


def _settings_line(results: dict[str, Any]) -> str:
    defaults = asdict(Settings())
    changed = [f"{name} = {value}" for name, value in results["settings"].items() if value != defaults[name]]
    return f"Iterations: {results['iterations']}. Settings that are not the default: {', '.join(changed)}."


def text_report(results: dict[str, Any]) -> str:
    return "\n".join([_headline(results), _scan_line(results), table(results["scores"])])


def html_report(evaluation: BagEvaluation, results: dict[str, Any]) -> str:
    title = escape(f"Depth evaluation of {evaluation.replay.recording.path.name}")
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
        f"<style>{_STYLE}</style><h1>{title}</h1>",
        f"<p>{escape(_headline(results))} {escape(evaluation.replay.summary())}.</p>",
        f"<p>{escape(_settings_line(results))}</p>",
        f"<p>{escape(_scan_line(results))}</p>",
        f"<pre>{escape(table(results['scores']))}</pre>",
        _plots(evaluation, results),
        "<h2>Terms</h2><dl>",
        *(f"<dt>{term}</dt><dd>{escape(meaning)}</dd>" for term, meaning in _TERMS.items()),
        "</dl><h2>Worst frames</h2><p>Image, depth and relative error. Black is unknown.</p>",
    ]
    for error, name, picture in evaluation.worst.items:
        Image.fromarray(picture).save(data := io.BytesIO(), "JPEG", quality=85)
        parts.append(_embedded(data, "jpeg", f"{name}: {100 * error:.1f}% mean relative error"))
    return "\n".join([*parts, "</html>\n"])
