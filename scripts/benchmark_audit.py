"""The audit's speed beside fairlearn and bob.measure, and its time and memory on large matrices.

Each measurement runs in a process of its own, on one core.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np


def best(work: Callable[[], object], repeats: int) -> tuple[float, object]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def trial_list(size: int, people: int = 1000) -> tuple[np.ndarray, ...]:
    """Each trial's two people, score and label, a tenth of them genuine; and each person's group."""
    rng = np.random.default_rng(0)
    probe, genuine = rng.integers(people, size=size, dtype=np.int32), rng.random(size) < 0.1
    reference = np.where(genuine, probe, (probe + rng.integers(1, people, size)) % people).astype(np.int32)
    return (
        reference,
        probe,
        rng.normal(size=size) + 4 * genuine,
        genuine,
        np.arange(people, dtype=np.int32) % 4,
    )


def our_stream(chunk: tuple, people: int):
    import pandas as pd

    from veinaudit.comparisons.stream import Stream
    from veinaudit.comparisons.trials import listed_trials

    return Stream(
        listed_trials(pd.DataFrame({"subject": np.arange(people)}), chunk, has_samples=False), False
    )


def rates(peer: bool) -> dict:
    """FMR and FNMR of four groups, by the probe's group, at one threshold. Ours include intervals."""
    *chunk, group = trial_list(1_000_000)
    _, probe, score, genuine = chunk

    def theirs() -> list:
        from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate

        metrics = {"fmr": false_positive_rate, "fnmr": false_negative_rate}
        frame = MetricFrame(
            metrics=metrics, y_true=genuine, y_pred=score > 2.5, sensitive_features=group[probe]
        )
        return frame.by_group.to_numpy().T.ravel().tolist()

    def ours() -> list:
        from veinaudit.comparisons.pairs import Direction, GroupRule
        from veinaudit.evaluation.counting.groupings import Grouping
        from veinaudit.evaluation.counting.meetings import Meetings
        from veinaudit.evaluation.counting.tallies import Tally

        by_probe = Grouping(
            "group", np.arange(4), group, GroupRule(False, Direction.ORDERED), np.arange(len(group))
        )
        meetings = Meetings(len(group))
        tally = Tally(by_probe, np.full((3, 4, 1), 2.5), meetings)
        for pairs, *_ in our_stream(tuple(chunk), len(group)):
            tally.add(pairs, meetings.number(pairs))
        tally.finish(meetings, slice(0))
        return np.ravel([tally.fmr().interval().value, tally.fnmr().interval().value]).tolist()

    seconds, result = best(theirs, 2) if peer else best(ours, 7)
    return {"seconds": seconds, "result": result}


def eer(peer: bool) -> dict:
    *chunk, group = trial_list(10_000_000)
    negatives, positives = chunk[2][~chunk[3]], chunk[2][chunk[3]]

    def theirs() -> float:
        import bob.measure

        return bob.measure.eer(negatives, positives)

    def ours() -> float:
        from veinaudit.config.points import EER
        from veinaudit.evaluation.counting.groupings import everybody
        from veinaudit.evaluation.counting.histograms import pick_edges, trace_curves

        stream = our_stream(tuple(chunk), len(group))
        [scores] = trace_curves(stream, pick_edges(stream), [(everybody(stream.trials), [EER])])
        return scores.curves[0].eer

    seconds, result = best(theirs, 2) if peer else best(ours, 3)
    return {"seconds": seconds, "result": result}


def audit(trials: dict, people: object) -> dict:
    from veinaudit.config.audit import AuditSettings
    from veinaudit.evaluation.audit import evaluate
    from veinaudit.report import Context, write_report

    result = evaluate(trials, people, AuditSettings())
    with tempfile.TemporaryDirectory() as out:
        write_report(result, Path(out), Context())
    row = result.tables["performance"].iloc[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"pairs": int(row.genuine + row.impostor), "eer": row.eer, "peak_gb": round(peak / 1e9, 2)}


def voice(folder: str) -> dict:
    from veinaudit.comparisons.scores import Inputs, ScoreFormat, read_scores
    from veinaudit.datasets.people import read_people

    columns = ScoreFormat(reference="ref_file", probe="com_file", score=("sc",), label="lab", subject_part=1)
    trials = read_scores(Inputs(Path(folder, "scores.csv.gz")), columns).trials
    return audit(trials, read_people(Path(folder, "speakers.csv"), list(trials["matcher"].subjects)).table)


def write_matrix(path: Path, samples: int, each_finger: int) -> None:
    rng, finger = np.random.default_rng(0), np.arange(samples) // each_finger
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (samples,) * 2}
        )
        for start in range(0, samples, 500):
            genuine = finger[start : start + 500, None] == finger
            band = rng.standard_normal(genuine.shape, np.float32) + np.float32(4) * genuine
            file.write(np.triu(band, start + 1).tobytes())


def matrix(path: str, people: int, fingers: int, each_finger: int) -> dict:
    import pandas as pd

    from veinaudit.comparisons.trials import matrix_trials

    rng, finger = np.random.default_rng(0), np.arange(people * fingers * each_finger) // each_finger
    table = {
        "age": rng.integers(18, 80, people).astype(float),
        "gender": rng.choice(["female", "male"], people),
        "region": rng.choice(list("ABCDE"), people, p=[0.6, 0.2, 0.1, 0.05, 0.05]),
    }
    samples = pd.DataFrame({"subject": finger // fingers, "finger": finger % fingers})
    return audit({"mc": matrix_trials(Path(path), samples)}, pd.DataFrame(table))


def run(python: str, task: str, *arguments: object) -> dict:
    start, threads = time.perf_counter(), {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [python, __file__, "--task", json.dumps([task, *arguments])]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | threads)
    return {"seconds": round(time.perf_counter() - start, 1), **json.loads(done.stdout.splitlines()[-1])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", help="a Python that has fairlearn and bob.measure")
    parser.add_argument("--data", type=Path, help="the folder that holds voice-scores")
    parser.add_argument("--no-scale", action="store_true", help="skip the large matrices (1.6 GB on disk)")
    parser.add_argument("--task", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.task:
        task, *arguments = json.loads(options.task)
        print(json.dumps({"rates": rates, "eer": eer, "voice": voice, "matrix": matrix}[task](*arguments)))
        return
    for task, title in (
        ("rates", "Group rates, 1 million scores, fairlearn"),
        ("eer", "EER, 10 million scores, bob.measure"),
    ):
        ours = run(sys.executable, task, False)
        line = f"{title}: ours {ours['seconds']:.3f} s"
        if options.peers:
            theirs = run(options.peers, task, True)
            np.testing.assert_allclose(ours["result"], theirs["result"], rtol=1e-4)
            times = theirs["seconds"] / ours["seconds"]
            line += f", theirs {theirs['seconds']:.2f} s, {times:.1f}x; the results agree"
        print(line)
    with tempfile.TemporaryDirectory() as folder:
        shapes = [(60, 6, 5)] * 2 + ([] if options.no_scale else [(600, 6, 5), (10_000, 1, 2)])
        for i, shape in enumerate(shapes):
            path, samples = Path(folder, "scores.npy"), int(np.prod(shape))
            write_matrix(path, samples, shape[2])
            result = run(sys.executable, "matrix", str(path), *shape)
            if i:  # the first run compiles
                print(f"Audit and report, {samples:,} samples of {shape[0]:,} people: {result}")
    if options.data:
        print(
            "Audit and report, voice-scores:",
            run(sys.executable, "voice", str(options.data / "voice-scores")),
        )


if __name__ == "__main__":
    main()
