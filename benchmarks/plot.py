"""Draws the results of `first_failure --json` as an SVG: every edit, and each tool's median."""

import argparse
import json
from pathlib import Path
from statistics import median

import matplotlib.pyplot as pyplot
from matplotlib.ticker import NullFormatter, StrMethodFormatter


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plot", description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    projects = {
        name: project["edits"]
        for path in options.results
        for name, project in json.loads(path.read_text())["projects"].items()
    }
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mouse", "font.size": 9})
    figure, panels = pyplot.subplots(
        len(projects), sharex=True, squeeze=False, figsize=(7, 1.3 * len(projects)), layout="tight"
    )
    for (panel,), (name, edits) in zip(panels, projects.items(), strict=True):
        tools = list(edits[0]["samples"])
        for row, tool in enumerate(tools):
            seconds = filter(None, (edit["samples"][tool]["first_failure_s"] for edit in edits))
            times = [1000 * each for each in seconds]
            colour = "#d9480f" if tool == "mouse" else "#868e96"
            panel.plot(times, [row] * len(times), ".", color=colour, alpha=0.5)
            panel.plot(median(times), row, "|", color="black", markersize=13)
        panel.set(xscale="log", ylim=(len(tools) - 0.5, -0.5))
        panel.set_title(name, loc="left", fontsize=10)
        panel.set_yticks(range(len(tools)), tools)
        panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        panel.xaxis.set_minor_formatter(NullFormatter())
        panel.spines[["top", "right"]].set_visible(False)
    panels[-1][0].set_xlabel("milliseconds from the save to the first failure (bar: median)")
    figure.savefig(options.output, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
