"""Draws Figures 1 to 3 of several studies side by side, for docs/reproduction.md.

python benchmarks/plot_studies.py PICTURE STUDY_JSON...
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from textattack_nmt.report.study import FIGURES
from textattack_nmt.storage.files import read_json

picture_path, *study_paths = sys.argv[1:]
figure = Figure(figsize=(13, 4), dpi=90, layout="constrained")
for axes, (name, (caption, measure)) in zip(figure.subplots(1, 3), FIGURES.items(), strict=True):
    for study in (read_json(Path(path)) for path in study_paths):
        label = "{src_lang}-{tgt_lang}".format(**study["settings"])
        axes.plot([point["value"] for point in study[name]], marker="o", markersize=4, label=label)
    axes.set(xlabel="Anchor", ylabel=measure, xticks=range(10))
    axes.set_title(caption, fontsize="small")
    axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False)
figure.savefig(picture_path)
