"""The benchmark's table and plot. `results[workload][contestant]` is a list of runs."""

from statistics import median

from workloads import AT_REST, BASELINE_NOTE, WORKLOADS

CONTESTANTS = {"java": "Java Connect", "culvert": "Culvert", "bare": "Bare librdkafka"}
COLOURS = {"java": "#d08a3c", "culvert": "#1f6f8b", "bare": "#b8bec4"}
AT_REST_FIGURES = {
    "memory": ("memory", "{:,.1f} MB"),
    "healthy": ("time to healthy", "{:.3f} s"),
    "first_record": ("time to first record", "{:.3f} s"),
}


def _values(runs, contestant, figure):
    return [run[figure] for run in runs.get(contestant, []) if run[figure] is not None]


def _median(runs, contestant, figure):
    values = _values(runs, contestant, figure)
    return median(values) if values else None


def _cell(runs, contestant, figure, form="{:,.0f}"):
    value = _median(runs, contestant, figure)
    return "-" if value is None else form.format(value)


def _verdict(runs, figure, target, less_is_better=False, rival="java", form="{:.1f}×"):
    """A cell: how many times better than its rival Culvert is, and the target."""
    ours, theirs = _median(runs, "culvert", figure), _median(runs, rival, figure)
    if not ours or not theirs:
        return "-"
    ratio = theirs / ours if less_is_better else ours / theirs
    if not target:
        return form.format(ratio)
    return (
        f"{form.format(ratio)} ({form.format(target)}{'' if ratio >= target else ', **missed**'})"
    )


def markdown_table(head, rows):
    lines = [head, ["---"] + ["---:"] * (len(head) - 1), *rows]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines) if rows else ""


def _title(workload):
    return workload.title + (" †" if workload.baseline else "")


def _speed_row(workload, runs):
    spread = _values(runs, "culvert", "per_cpu_second")
    return [
        _title(workload),
        *(_cell(runs, contestant, "per_cpu_second") for contestant in CONTESTANTS),
        f"{min(spread):,.0f} to {max(spread):,.0f}" if spread else "-",
        _verdict(runs, "per_cpu_second", workload.target),
        _verdict(runs, "per_cpu_second", workload.bare_target, rival="bare", form="{:.0%}"),
    ]


def _less_row(title, runs, figure, form, target):
    cells = [_cell(runs, contestant, figure, form) for contestant in ("java", "culvert")]
    return [title, *cells, _verdict(runs, figure, target, less_is_better=True)]


def table(results, heading):
    loads = [(WORKLOADS[name], runs) for name, runs in results.items() if name in WORKLOADS]
    rests = [(*AT_REST[name], runs) for name, runs in results.items() if name in AT_REST]
    names = list(CONTESTANTS.values())
    less = [*names[:2], "Times less (target)"]
    parts = [
        heading + "\n",
        markdown_table(
            [
                "Records per CPU-second",
                *names,
                "Culvert's range",
                "Times Java (target)",
                "Of the bare loop",
            ],
            [_speed_row(workload, runs) for workload, runs in loads],
        ),
        f"† {BASELINE_NOTE}\n" if any(workload.baseline for workload, _ in loads) else "",
        markdown_table(
            ["Records per second, sharing the cores with the broker", *names],
            [
                [_title(w), *(_cell(runs, each, "per_second") for each in CONTESTANTS)]
                for w, runs in loads
            ],
        ),
        markdown_table(
            ["Peak memory under load", *less],
            [
                _less_row(_title(w), runs, "memory", "{:,.0f} MB", w.memory_target)
                for w, runs in loads
            ],
        ),
        markdown_table(
            ["At rest", *less],
            [
                _less_row(
                    f"{count} connector{'s' * (count > 1)}: {title}",
                    *(runs, figure, form, targets.get(figure)),
                )
                for count, targets, runs in rests
                for figure, (title, form) in AT_REST_FIGURES.items()
            ],
        ),
    ]
    return "\n".join(part for part in parts if part)


def plot(results, path):
    from matplotlib.figure import Figure  # Slow to load, and large beside the contestants.

    loads = [(WORKLOADS[name], runs) for name, runs in results.items() if name in WORKLOADS]
    figure = Figure(figsize=(11, 1.6 + 0.65 * len(loads)), layout="constrained")
    speed, memory = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
    for axes, name, scale, title in (
        (speed, "per_cpu_second", 1000, "Thousand records per CPU-second (more is better)"),
        (memory, "memory", 1, "Peak memory in MB (less is better)"),
    ):
        for place, (contestant, label) in enumerate(CONTESTANTS.items()):
            values = [(_median(runs, contestant, name) or 0) / scale for _, runs in loads]
            rows = [row + (place - 1) * 0.28 for row in range(len(loads))]
            bars = axes.barh(rows, values, 0.26, label=label, color=COLOURS[contestant])
            axes.bar_label(bars, [f"{v:,.0f}" if v else "" for v in values], padding=3, fontsize=8)
        axes.set_title(title, fontsize=10, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(x=0.12)
    speed.set_yticks(range(len(loads)), [_title(workload) for workload, _ in loads])
    speed.invert_yaxis()
    figure.legend(*speed.get_legend_handles_labels(), loc="outside upper right", ncols=3)
    if any(workload.baseline for workload, _ in loads):
        figure.supxlabel("† Java runs JsonConverter on both sides.", fontsize=8, x=0, ha="left")
    figure.savefig(path, dpi=110)
