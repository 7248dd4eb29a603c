#!/usr/bin/env python3
"""Runs the gate on every planted change, and prints what it said of each.

Exits 1 if a fault is missed or a harmless change fails, and 3 if the gate left a case undecided.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from faults.changes import CHANGES, Change
from kernels.cases import case_table

NOTICES = {"faster", "more-accurate", "error-changed", "kernel-changed", "environment-changed", "new"}


@dataclass
class Row:
    change: Change
    case: str
    needs: str
    settings: str = ""  # besides those of its change
    findings: list = ()
    speed: dict = None
    verdict: str = ""

    @property
    def id(self):
        op, rest = self.case.split("/", 1)
        return f"{op}/{self.change.name}/{rest}"

    @property
    def kinds(self):
        return list(dict.fromkeys(finding["kind"] for finding in self.findings))

    @property
    def outcome(self):
        kinds = set(self.kinds)
        needs = [set(choice.split("|")) for choice in self.needs.split("+") if choice]
        is_fault = any(choice - NOTICES for choice in needs)
        if not is_fault and kinds - NOTICES:
            return "FALSE ALARM"
        if self.change.never in kinds:
            return "FOOLED"
        found = all(choice & kinds for choice in needs)
        if found and is_fault:
            named = any(self.change.cause in finding["message"] for finding in self.findings)
            return "caught" if named else "CAUSE NOT NAMED"
        if self.needs == "faster" and not found and (self.speed or {}).get("high", 1) < 1:
            return "undecided"  # quicker, but time ran out before that was certain
        # The call time alone can leave a case undecided.
        is_open = "undecided" in (self.verdict, (self.speed or {}).get("verdict"))
        if is_open and (found or self.needs in ("slower", "faster")):
            return "undecided"
        return "passes" if found and self.speed else "MISSED"


def rows_for(device, stored=False, only=()):
    changes = [c for c in CHANGES if not (stored and c.paired_only) and (not only or c.name in only)]
    rows = []
    for change in changes:
        rows += [Row(change, case, "") for case in change.spared.get(device, ())]
        rows += [Row(change, case, change.needs) for case in change.cases(device)]
    return rows


def write_suite(folder, library, rows, is_head):
    text = f"version = 1\n[providers]\nfaults = {json.dumps(str(library))}\n"
    for row in rows:
        text += case_table(row.id) + "\n"
        text += f"{row.settings}\n{row.change.settings}\n{row.change.head_settings if is_head else ''}\n"
    folder.mkdir(exist_ok=True)
    (folder / "opgate.toml").write_text(text)


def gate(program, libraries, device, rows, folder, stored=False, flags=(), env=None):
    """Fills in the rows from one `opgate check` of them all, and returns its verdict."""
    library = Path(libraries).resolve() / f"libfaults-{device}.so"
    head = folder / "head"

    def opgate(*arguments, expect):
        command = [program, *arguments, "--device", device]
        done = subprocess.run(command, cwd=head, env=env, stdout=subprocess.PIPE, text=True)
        if done.returncode not in expect:
            raise RuntimeError(f"opgate {arguments[0]} exited with {done.returncode}\n{done.stdout}")
        return done.stdout

    write_suite(head, library, rows, is_head=False)
    if stored:
        opgate("baseline", "update", "--runs", "3", "--allow-disturbed", expect=(0,))
    else:
        write_suite(folder / "base", library, rows, is_head=False)
        flags = ("--paired", "--base", folder / "base", *flags)
    write_suite(head, library, rows, is_head=True)
    verdict = json.loads(
        opgate("check", "--head-env", "PLANT_CHANGES=1", "--format", "json", *flags, expect=(0, 1, 3))
    )
    cases = {case["id"]: case for case in verdict["cases"]}
    for row in rows:
        row.findings = [f for f in verdict["findings"] if f.get("case") == row.id and not f["accepted"]]
        case = cases.get(row.id, {})
        row.speed, row.verdict = case.get("speed"), case.get("verdict", "")
    return verdict


def table(rows):
    lines = ["| change | case | findings | time | outcome |", "| --- | --- | --- | --- | --- |"]
    for row in rows:
        ratio = (row.speed or {}).get("ratio")
        time = f"{ratio - 1:+.1%}" if ratio else ""
        kinds = ", ".join(row.kinds) or "none"
        lines.append(f"| {row.change.title} | `{row.case}` | {kinds} | {time} | {row.outcome} |")
    return "\n".join(lines)


def main():
    build = Path(__file__).resolve().parents[2] / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="CHANGE", help="names from changes.py (default: all)")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--opgate", type=Path, default=build / "opgate")
    parser.add_argument("--libraries", type=Path, default=build / "tests/faults", help="holds libfaults-*.so")
    parser.add_argument("--stored", action="store_true", help="judge against a stored baseline, not in pairs")
    parser.add_argument("-o", "--output", type=Path, help="keep the gate's verdict here")
    args = parser.parse_args()
    if unknown := set(args.only) - {change.name for change in CHANGES}:
        parser.error(f"there is no change named {', '.join(sorted(unknown))}")

    rows = rows_for(args.device, args.stored, args.only)
    with tempfile.TemporaryDirectory() as folder:
        verdict = gate(args.opgate.resolve(), args.libraries, args.device, rows, Path(folder), args.stored)
    if args.output:
        args.output.write_text(json.dumps(verdict, indent=1))
    print(table(rows))
    outcomes = {row.outcome for row in rows} - {"caught", "passes"}
    return 3 if outcomes == {"undecided"} else int(bool(outcomes))


if __name__ == "__main__":
    sys.exit(main())
