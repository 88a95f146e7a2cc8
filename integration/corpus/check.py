"""Runs Apache Hive's query tests and the warehouse workloads, which are not part of this repository.

They are looked for in $SKEP_CORPUS, by default the folder `shared` beside the repository. The cases in passing.txt and
all workloads must pass; `--all` runs the other cases too, prints the score, and adds new passes to the list.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness.server import ROOT, Server

SHARED = Path(os.environ.get("SKEP_CORPUS") or ROOT.parent / "shared")
CORPUS = SHARED / "hive-corpus"
PASSING = Path(__file__).with_name("passing.txt")
# Features that Skep refuses by name, and statements that must fail, are scored apart.
APART = {"acid", "authorization", "materialized", "negative"}
# The cases make and drop thousands of tables, and a folder in memory spares them the waits for the disk.
SCRATCH = Path("/dev/shm") if Path("/dev/shm").is_dir() else None


def run(cases: list[Path]) -> list[dict[str, Any]]:
    """Runs cases of one collection on a server of their own, and returns the runner's outcomes."""
    with tempfile.TemporaryDirectory(dir=SCRATCH) as name:
        folder = Path(name)
        (folder / "data").symlink_to(cases[0].parents[2] / "data")
        for case in cases:
            link = folder / "cases" / case.parent.name / case.name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(case)
        settings = {"skep.transform.enabled": "true"}
        with Server(folder / "server", "--memory-limit", "4GB", settings=settings) as server:
            report = folder / "report.json"
            options = ["--port", str(server.port), "--cases", str(folder / "cases"), "--json", str(report)]
            environment = {**os.environ, "TMPDIR": str(server.files)}
            subprocess.run([sys.executable, CORPUS / "run.py", *options], env=environment, stdout=subprocess.DEVNULL)
        outcomes: list[dict[str, Any]] = json.loads(report.read_text())["cases"]
        return outcomes


def print_score(outcomes: list[dict[str, Any]]) -> None:
    total, passed = Counter[str](), Counter[str]()
    for case in outcomes:
        for label in [case["area"], *([] if case["area"] in APART | {"workloads"} else ["~ counted areas"])]:
            total[label] += 1
            passed[label] += case["passed"]
    for label in sorted(total):
        print(f"{label.lstrip('~ '):<18}{passed[label]:>5} of {total[label]:<5}{passed[label] / total[label]:>7.1%}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--json", type=Path, help="write every case's outcome here")
    arguments = parser.parse_args()
    if not CORPUS.is_dir():
        print(f"No corpus in {SHARED}, so its cases are not run")
        return 0

    listed = set(PASSING.read_text().split())
    cases = [case for case in sorted(CORPUS.glob("cases/*/*.json")) if arguments.all or case.stem in listed]
    workloads = sorted(SHARED.glob("workloads/cases/*/*.json"))
    shares = [share for share in (cases[0::2], cases[1::2], workloads) if share]
    with ThreadPoolExecutor(2) as pool:
        outcomes = [outcome for share in pool.map(run, shares) for outcome in share]

    required = listed | {case.stem for case in workloads}
    passed = {case["name"] for case in outcomes if case["passed"]}
    if arguments.json:
        arguments.json.write_text(json.dumps({"cases": outcomes}))
    if arguments.all:
        print_score(outcomes)
        PASSING.write_text("".join(f"{name}\n" for name in sorted(listed | (passed & {it.stem for it in cases}))))
    for case in outcomes:
        if case["name"] in required - passed:
            print(f"{case['name']}: {case['failures'][0]['message'][:300]}")
    print(f"corpus: {len(required & passed)} passed, {len(required - passed)} failed")
    return 1 if required - passed else 0


if __name__ == "__main__":
    sys.exit(main())
