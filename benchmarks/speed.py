"""Every feature through Python, the command line and HTTP, at three sizes, with the peers in the same run.

    python benchmarks/speed.py DATA [--only general --only code] [--classifier DIR] [--no-sizes] [--no-peers]

DATA holds language/, icd/ and ddxplus/. Prints the Markdown tables of docs/figures.md.
"""

import os
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import httpx
import inputs
import typer
from timing import DDX, Peers, medians, run_call, run_command, serving

import ddxkit
from ddxkit.behaviour.checklist import checklist
from ddxkit.cores import core_count
from ddxkit.ddxplus import preparing
from ddxkit.server import limits

Work = Callable[[], object]

USUAL = {
    "general": 400,
    "ddxplus": 400,
    "classifier": 100,
    "code": 2500,
    "score": 10_000,
    "score, 30,000 codes": 10_000,
}
USUAL |= {"score with report": 10_000, "prepare": 20_000, "checklist": 50}
_PEERS_NOTES, _PEERS_NAMES = 16, 1000


class Ways(NamedTuple):
    """One job at one size. `peers` gives the others, on the same input."""

    python: Work
    command: Sequence[object] | None
    http: Work | None = None
    peers: Callable[[], Peers] = dict


class Jobs:
    def __init__(self, data: Path, folder: Path, client: httpx.Client, classifier: str) -> None:
        self._data, self._folder, self._client = data, folder, client
        self.by_name: dict[str, Callable[[int], Ways]] = {
            "general": partial(self._diagnose, "general"),
            "ddxplus": partial(self._diagnose, "ddxplus"),
            "classifier": partial(self._diagnose, classifier),
            "code": self._code,
            "score": partial(self._score, 2000),
            "score, 30,000 codes": partial(self._score, 30_000),
            "score with report": self._report,
            "prepare": self._prepare,
            "checklist": self._checklist,
        }
        self._bert: Peers = {}

    def _post(self, path: str, **body: object) -> None:
        self._client.post(path, **body).raise_for_status()

    def _post_parts(self, path: str, key: str, items: list, most: int, **more: object) -> None:
        for start in range(0, len(items), most):
            self._post(path, json={key: items[start : start + most], **more})

    def _file(self, name: str, key: str, values: list) -> Path:
        rows = ({"id": str(place), key: value} for place, value in enumerate(values))
        return inputs.write_lines(rows, self._folder / f"{name}.jsonl")

    def _diagnose(self, name: str, size: int) -> Ways:
        notes, model = inputs.notes(self._data, size), ddxkit.load(name)

        def peers() -> Peers:
            self._bert = self._bert or _peers().bert(inputs.notes(self._data, _PEERS_NOTES), self._folder)
            return self._bert

        return Ways(
            lambda: model.assess([ddxkit.Case(text=note) for note in notes]),
            ["diagnose", "-i", self._file("notes", "text", notes), "-m", name, "-o", self._folder / "out.jsonl"],
            partial(self._post_parts, "/v1/diagnose", "cases", [{"text": n} for n in notes], limits.CASES, model=name),
            peers,
        )

    def _code(self, size: int) -> Ways:
        names = inputs.names(self._data, size)
        return Ways(
            partial(ddxkit.code, names),
            ["code", "-i", self._file("names", "text", names), "-o", self._folder / "out.jsonl"],
            partial(self._post_parts, "/v1/code", "terms", names, limits.TERMS),
            lambda: _peers().retrieval(names[:_PEERS_NAMES]),
        )

    def _score(self, codes: int, size: int) -> Ways:
        """From lists in memory, as hiclass and the API take them."""
        gold, answers = (inputs.coded_lists(size, codes, seed) for seed in (1, 2))
        post = partial(self._post, "/v1/score", json={"gold": gold, "predictions": answers})
        return Ways(partial(ddxkit.score, gold, answers), None, post, lambda: _peers().hiclass(gold, answers))

    def _report(self, size: int) -> Ways:
        """From files."""
        gold, answers = (self._file(f"lists{n}", "differential", inputs.coded_lists(size, 2000, n)) for n in (1, 2))
        page, files = self._folder / "report.html", {"gold": gold, "predictions": answers}
        uploads = {field: (path.name, path.read_bytes()) for field, path in files.items()}
        post = partial(self._post, "/v1/score/report", files=uploads)
        fits = sum(len(body) for _, body in uploads.values()) < limits.LANES[0].body_bytes
        return Ways(
            partial(ddxkit.score, gold, answers, report=page),
            ["score", gold, answers, "--report", page],
            post if fits else None,
        )

    def _prepare(self, size: int) -> Ways:
        patients, out = inputs.write_patients(self._data, size, self._folder / "train.csv"), self._folder / "reports"
        return Ways(
            partial(preparing.prepare, patients, out, preparing.Settings(per_disease=0), overwrite=True),
            ["prepare", patients, "--out", out, "--all", "--overwrite"],
            peers=lambda: _peers().parsing(patients, size),
        )

    def _checklist(self, size: int) -> Ways:
        cases = self._file("notes", "text", inputs.notes(self._data, size))
        return Ways(partial(checklist, cases, ddxkit.load()), ["checklist", cases, "--format", "json"])


def _peers():
    """Imported last: PyTorch's threads and heap would slow what is timed after it."""
    import peers

    return peers


def _by_size(name: str, job: Callable[[int], Ways]) -> None:
    sizes, cells, seconds = (1, USUAL[name], 10 * USUAL[name]), {}, {}
    for size in sizes:
        ways = job(size)
        runs = {
            "Python": partial(run_call, ways.python),
            "command line": ways.command and partial(run_command, *ways.command),
            "HTTP": ways.http and partial(run_call, ways.http),
        }
        for way, (taken, megabytes) in medians({way: run for way, run in runs.items() if run}).items():
            speed = f"{1000 * taken:,.0f} ms" if size == 1 else f"{size / taken:,.0f}/s"
            cells[way, size], seconds[way, size] = speed + f", {megabytes:.0f} MB" * bool(megabytes), taken
    for way in dict.fromkeys(way for way, _ in cells):
        largest = seconds.get((way, sizes[2]))
        share = f"{seconds['Python', sizes[2]] / largest:.0%}" if largest and way != "Python" else ""
        title = f"{name} ({sizes[1]:,})" if way == "Python" else ""
        _row(title, way, *(cells.get((way, size), "over the limit") for size in sizes), share)


def _beside_peers(name: str, ways: Ways) -> None:
    """A peer is taken at its best batch size."""
    if not (peers := ways.peers()):
        return
    works = {f"{peer} {place}": work for peer, (_, own) in peers.items() for place, work in enumerate(own)}
    seconds = medians({key: partial(run_call, work) for key, work in (works | {"ours": ways.python}).items()})
    ours = USUAL[name] / seconds["ours"][0]
    for peer, (count, own) in peers.items():
        rate = count / min(seconds[f"{peer} {place}"][0] for place in range(len(own)))
        _row(name, f"{ours:,.0f}/s", peer, f"{rate:,.{int(rate < 100)}f}/s", f"{ours / rate:.1f}")


def _row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main(
    data: Path,
    only: Annotated[list[str] | None, typer.Option()] = None,
    classifier: str = "",
    sizes: bool = True,
    peers: bool = True,
) -> None:
    chosen = only or list(USUAL)
    os.environ["no_proxy"] = "127.0.0.1"
    with TemporaryDirectory() as folder:
        if "classifier" in chosen and not classifier:
            classifier = str(Path(folder, "minilm"))  # Its speed does not depend on how long it was trained.
            subprocess.run(
                [DDX, "train", data / "ddxplus", "--out", classifier, "--max-steps", "1"],
                check=True,
                capture_output=True,
            )
        with (
            serving("general", "ddxplus", *filter(None, [classifier])) as (port, _),
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as client,
        ):
            jobs = Jobs(data, Path(folder), client, classifier).by_name
            print(
                f"{core_count()} cores. `ddx --help`: {medians({'': partial(run_command, '--help')})[''][0]:.2f} s.\n"
            )
            if sizes:
                _row("Feature (usual size)", "Through", "One item", "Usual size", "Ten times that", "Of Python's rate")
                print("|---|---|--:|--:|--:|--:|")
                for name in chosen:
                    _by_size(name, jobs[name])
        if peers:
            print("\n| Feature | Python, usual size | Peer | Its rate | Ratio |\n|---|--:|---|--:|--:|")
            for name in chosen:
                _beside_peers(name, jobs[name](USUAL[name]))


if __name__ == "__main__":
    typer.run(main)
