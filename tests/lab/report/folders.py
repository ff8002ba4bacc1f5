"""Folders written by hand in the documented format, so that what a report must show is known."""

import json

import pyarrow
import pyarrow.parquet

from ecotope.lab.store.sweep_plan import planned_runs

PART_ROWS = 30_007


def write_json(file, data):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"format": 1, **data}), encoding="utf-8")


def begin(folder, command, name="pond", **options):
    manifest = {
        "command": command,
        "scenario": {"kind": "file", "name": name, "description": f"About {name}"},
        "seed": 7,
        "options": options,
        "repeat": ["ecotope", command, name, "--seed", "7"],
        "settings": {f"{name}.label": name},
        "inputs": {},
        "versions": {name: name},
        "files": {},
    }
    write_json(folder / "run.json", manifest)
    return manifest


def generation(role, best, stage=0, **more):
    spread = {"best": best, "mean": best - 3, "sd": 1, "worst": best - 9}
    return {"stage": stage, "role": role, **spread, "viable": 1.0, "nodes": 4, "links": 2, "agent_steps": 10, **more}


def species(number, size):
    return {"id": number, "age": 10 + number, "size": size, "fitness": number / 4, "stagnation": 20 + number}


def training(folder, rows, name="pond", finished=True, measures=None, **result):
    begin(folder, "train", name)
    lines = (json.dumps({"generation": number, **row}) + "\n" for number, row in enumerate(rows))
    (folder / "history.jsonl").write_text("".join(lines), encoding="utf-8")
    measures = measures or {name: 12.5}
    nodes = [{"key": n, "label": name, "role": role, "place": None} for n, role in enumerate(["input", "output"])]
    graph = {"nodes": nodes, "links": [{"source": 0, "target": 1, "weight": 1.0}], "outlines": []}
    champion = {"file": "champion.json", "held_out": 12.5, "stderr": 0.25, "measure": name, "graph": graph}
    if finished:
        whole = {
            "digest": "0123abcd",
            "episodes": 50,
            "agent_steps": 1234,
            "seconds": 1.0,
            "measures": {measure: {"mean": mean, "stderr": 0.25} for measure, mean in measures.items()},
            "behaviour": None,
            "champions": {row["role"]: champion for row in rows},
            "endings": {},
            "analyses": {},
        }
        write_json(folder / "result.json", whole | result)
    return folder


def tournament(values, rows="fox", columns="hare", measure="meals"):
    generations = {"row_generations": range(0, 10 * len(values), 10), "column_generations": range(len(values[0]))}
    sides = {"rows": rows, "columns": columns, "measure": measure, "values": values}
    return {"tournament": sides | {name: list(numbers) for name, numbers in generations.items()}}


def arena(folder, series, name="pond", finished=True):
    ticks = len(next(iter(series.values())))
    begin(folder, "run", name, ticks=ticks - 1 if finished else 10 * ticks)
    (folder / "recording/series").mkdir(parents=True)
    table = pyarrow.table({"tick": pyarrow.array(range(ticks)), **series})
    for number, start in enumerate(range(0, ticks, PART_ROWS)):
        pyarrow.parquet.write_table(table.slice(start, PART_ROWS), folder / f"recording/series/{number:07}.parquet")
    if finished:
        last = {column: float(values[-1]) for column, values in series.items()}
        result = {"digest": "0123abcd", "agent_steps": 99, "seconds": 1.0, "series": last, "means": {name: 2.0}}
        write_json(folder / "result.json", result)
    return folder


def sweep(folder, vary, seeds, make, name="pond"):
    """`make(folder, settings, replicate)` writes each run, or gives the reason that it failed."""
    for run in planned_runs(begin(folder, "sweep", name, vary=vary, seeds=seeds)):
        if isinstance(error := make(folder / "runs" / run.name, run.settings, run.replicate), str):
            write_json(folder / "runs" / run.name / "failure.json", {"error": error})
    return folder


def sweep_of_scores(folder, scores):
    """`scores` has a list of the seeds' scores for each value of one setting."""

    def make(run, settings, replicate):
        score = scores[settings["pond.depth"]][replicate]
        return training(run, [generation("fish", score or 0)], measures={"score": score, "walls": 4})

    return sweep(folder, {"pond.depth": list(scores)}, len(next(iter(scores.values()))), make)
