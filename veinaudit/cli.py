"""The command line: it parses options, calls the Python API and prints."""

import inspect
import itertools
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import veinaudit
from veinaudit.errors import InputError, printable
from veinaudit.outcomes import worst_gate

BAD_INPUT = 2  # the exit status

app = typer.Typer(
    help="Finger-vein recognition, and a demographic audit of any biometric matcher.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Out = Annotated[Path, Option("--out", "-o", help="The folder to write to.")]
Subjects = Annotated[Path | None, Option(help="A table of people, keyed by subject.")]
Texts = list[str]

# Options that several commands share, by the API's name for them: type, flag, help.
RUNNING = {
    "jobs": (int, "--jobs", "Cores to use. Default: all."),
    "quiet": (bool, "--quiet -q", "Print nothing but errors."),
}
COHORT = {
    "people": (int, "--people", "Default: 60."),
    "seed": (int, "--seed", "Default: 0."),
    "age_effect": (float, "--age-effect", "How strongly veins fade with age; 0 for not at all. Default: 1."),
}
DRAWING = {
    "fingers": (int, "--fingers", "Default: 6."),
    "samples": (int, "--samples", "Default: 4."),
}
METHOD = {"methods": (Texts, "--method", "lbp, mc, pc, sift, wld, rlt or fused. Repeatable.")}
IMAGES = {
    "orientation": (str, "--orientation", "horizontal or vertical. Default: found for each image."),
    "cropped": (
        bool,
        "--cropped/--raw",
        "Whether fingers fill their frames. Default: found for each image.",
    ),
}
MATCHING = {
    "preset": (str, "--preset", "A published pipeline: idiap, salzburg or salzburg-enhanced."),
    "as_given": (bool, "--as-given", "Do not turn or invert any image."),
    "protocol": (str, "--protocol", "full (the default), fvc, cross-session, or a data set's own."),
    "subset": (str, "--subset", "Which subset of a known data set."),
    "scheduler": (str, "--scheduler", "The address of a Dask scheduler."),
}
AUDITING = {
    "config": (Path, "--config", "A TOML file of settings, such as an earlier run's settings.toml."),
    "same_person_impostors": (
        bool,
        "--same-person-impostors/--no-same-person-impostors",
        "Count a person's other fingers as impostors.",
    ),
    "attributes": (Texts, "--attribute", "A column to audit. Repeatable. Default: all."),
    "intersections": (Texts, "--intersection", "Columns to cross, as in age,gender. Repeatable."),
    "age_cuts": (list[float], "--age-cut", "Repeatable. Default: 45."),
    "operating_points": (Texts, "--operating-point", "eer, fmr=0.001, fnmr=0.01 and so on. Repeatable."),
    "threshold": (float, "--threshold", "A fixed threshold for the findings and the gate."),
    "baseline": (str, "--baseline", "The method that the others are compared with. Default: the first."),
    "adjust_for": (
        Texts,
        "--adjust-for",
        "A column of people, images or pairs that may explain a gap. Repeatable.",
    ),
    "max_ratio": (
        float,
        "--max-ratio",
        "Exit 3 if a group's errors are shown to exceed this ratio, 4 if unclear.",
    ),
}
PLANNING = {
    "ratio": (float, "--ratio", "One group's error rate over another's. Default: 1.5."),
    "power": (float, "--power", "The chance of an alarm. Default: 0.8."),
}
PLAN_ADVICE = """
Each figure is for two groups of that size, with the pilot's samples and share of pairs compared.
It is rough where the pilot has few errors. <NA>: it has none, or no study can show that ratio."""
PEOPLE = {"subject_column": (str, "--subject-column", "The column of --subjects that names the people.")}
SCORE_FILE = {
    "samples": (Path, "--samples", "The subjects of a matrix's rows, or of a list's identifiers."),
    "probe_samples": (Path, "--probe-samples", "The same for its columns or probes, if those are others."),
    "impostors": (
        Path,
        "--impostors",
        "A second list, of impostor pairs. The first is then of genuine ones.",
    ),
    "reference": (str, "--reference", "The column of the reference's subject or path."),
    "probe": (str, "--probe", "The column of the probe's subject or path."),
    "score": (Texts, "--score", "The column or variable of scores. Repeatable, for several methods."),
    "label": (str, "--label", "The column that says genuine or impostor, or none."),
    "method": (str, "--method-column", "The column that names the matcher."),
    "reference_finger": (
        str,
        "--reference-finger",
        "The column of the reference's finger; several with commas.",
    ),
    "probe_finger": (str, "--probe-finger", "The same for the probe."),
    "subject_part": (int, "--subject-part", "The part of a path that names the person: 1 is the first."),
    "subject_pattern": (str, "--subject-pattern", "A regular expression with a group (?P<subject>...)."),
    "finger_pattern": (str, "--finger-pattern", "One whose group finds the finger in a sample's name."),
    "columns": (str, "--columns", "Names, with commas, for a file with no header."),
    "distances": (bool, "--distances", "Lower scores mean more alike."),
    "failed_score": (Texts, "--failed-score", "A score that stands for a failure, or none. Repeatable."),
    "decimal": (str, "--decimal", "point or comma. The other one marks thousands."),
    "keep_repeats": (bool, "--keep-repeats", "Count each row, even if it repeats a pair of samples."),
    "ordered": (
        bool,
        "--ordered/--unordered",
        "Whether a pair counts only as listed, or in both directions.",
    ),
}


def command(shared: dict[str, tuple]) -> Callable[[Callable], Callable]:
    """Register a command. Those of the `shared` options that the user gives arrive in its `**options`."""

    def register(function: Callable) -> Callable:
        def call(**given: Any) -> None:
            left_out = {name for name in shared if given[name] is None}
            function(**{name: value for name, value in given.items() if name not in left_out})

        parameters = list(inspect.signature(function).parameters.values())[:-1]
        for name, (kind, flags, text) in shared.items():
            option = Option(None, *flags.split(), help=text, show_default=False)
            keyword = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, keyword, default=option, annotation=kind | None))
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return app.command(function.__name__, help=function.__doc__)(call)

    return register


@command(COHORT | METHOD | AUDITING | RUNNING)
def demo(out: Out, **options: Any) -> None:
    """Take a synthetic cohort through the whole pipeline."""
    _finish([veinaudit.demo(out, **options)], options)


@command(PEOPLE | METHOD | MATCHING | IMAGES | AUDITING | RUNNING)
def run(
    datasets: Annotated[list[Path], Argument(help="Manifests, or folders of known data sets.")],
    out: Out,
    subjects: Annotated[
        list[Path] | None, Option(help="A table of people; or one for each data set.")
    ] = None,
    **options: Any,
) -> None:
    """Extract templates, score the pairs and audit the errors."""
    tables = subjects or []
    if len(datasets) > 1 or len(tables) > 1:
        results = veinaudit.run_each(datasets, out, subjects=tables, **options)
        _finish(list(results.values()), options)
    else:
        people = tables[0] if tables else None
        _finish([veinaudit.run(datasets[0], out, subjects=people, **options)], options)


@command(PEOPLE | METHOD | SCORE_FILE | AUDITING | RUNNING)
def audit(
    scores: Annotated[Path, Argument(help="A finished run, a list of scores or a matrix.")],
    out: Out,
    subjects: Subjects = None,
    **options: Any,
) -> None:
    """Audit scores that exist already, of any modality."""
    _finish([veinaudit.audit(scores, out, subjects=subjects, **options)], options)


@command(PEOPLE | METHOD | MATCHING | IMAGES | {"config": AUDITING["config"]} | RUNNING)
def paper(
    dataset: Annotated[Path, Argument(help="A manifest, a known data set's folder or a finished run.")],
    out: Out,
    subjects: Subjects = None,
    **options: Any,
) -> None:
    """Write the tables and figures of Valdivia et al. for this data."""
    _finish([veinaudit.paper(dataset, out, subjects=subjects, **options)], options)


@command(PLANNING | {"quiet": RUNNING["quiet"]})
def plan(
    pilot: Annotated[Path, Argument(help="A finished run or audit.")],
    out: Annotated[Path | None, Option("--out", "-o", help="A folder for tables/plan.csv.")] = None,
    **options: Any,
) -> None:
    """Say how many people each group needs for a gap to be detected."""
    table = veinaudit.plan(pilot, out, **options)
    if not options.get("quiet"):
        print(printable(table.to_string(index=False)))
        print(PLAN_ADVICE)


@command(COHORT | DRAWING | RUNNING)
def synth(out: Out, **options: Any) -> None:
    """Write synthetic finger images and their manifest."""
    manifest = veinaudit.synth(out, **options)
    if not options.get("quiet"):
        print(f"Synthetic images are listed in {manifest}")


@app.command()
def manifest(
    folder: Path,
    out: Annotated[Path, Option("--out", "-o", help="The manifest to write: .csv or .xlsx.")],
    pattern: Annotated[str, Option(help="The images' paths, as in '{subject}/{finger}_{sample}.bmp'.")],
    people_table: Annotated[Path | None, Option(help="Also write a blank table of people here.")] = None,
) -> None:
    """Build and check a manifest from the names of files."""
    print(veinaudit.build_manifest(folder, pattern, out, people_table).summary())


@command(METHOD | IMAGES)
def compare(
    a: Path,
    b: Path,
    out: Annotated[
        Path | None, Option("--out", "-o", help="The picture. Default: a new comparison*.png.")
    ] = None,
    **options: Any,
) -> None:
    """Score two images with each method, and draw why."""
    if out is None:
        out = Path("comparison.png")
        numbers = itertools.count(2)
        while out.exists():
            out = Path(f"comparison-{next(numbers)}.png")
    for method, score in veinaudit.compare(a, b, out, **options).items():
        print(f"{method:<6}{score:.4f}")
    print(f"Picture: {out}")


@app.command()
def export(run: Path) -> None:
    """Write a finished run's scores in bob's CSV format, under its private folder."""
    print(*veinaudit.export(run), sep="\n")


def _finish(results: list["veinaudit.Result"], options: dict[str, Any]) -> None:
    if not options.get("quiet"):
        print(*(result.summary() for result in results), sep="\n\n")
    raise typer.Exit(worst_gate(result.gate for result in results))


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # labels may be in any script
    warnings.filterwarnings("ignore", module="joblib")  # it advises on tasks that an error has cancelled
    try:
        app()
    except (InputError, OSError) as error:
        print(printable(f"veinaudit: {error}"), file=sys.stderr)
        sys.exit(BAD_INPUT)
