"""Flags and files as people type them."""

import pytest
from e2e.past import record, result


@pytest.fixture
def compare(opgate):
    for name, time in (("base.csv", 1000), ("head.csv", 2000)):
        (opgate.folder / name).write_text(f"case,time_ns\nsum,{time}\n")
    return lambda *flags, expect: opgate("compare", "base.csv", "head.csv", *flags, expect=expect)


@pytest.mark.parametrize("words", [[], ["check"], ["history", "sync"]])
def test_help_is_a_command_too(opgate, words):
    assert opgate("help", *words).stdout == opgate(*words, "--help").stdout


def test_a_threshold_of_5_is_not_taken_for_500_percent(compare):
    assert 'Write "5%" or "500%"' in compare("--threshold", "5", expect=2).stderr
    compare("--threshold", "5%", expect=1)
    compare("--threshold", "0.05", expect=1)
    compare("--threshold", "500%", expect=0)


def test_a_flag_takes_a_time_as_the_suite_does(compare):
    compare("--post-timeout", "2min", expect=1)
    assert "such as 30 or 2min" in compare("--post-timeout", "5%", expect=2).stderr


def test_a_results_date_is_kept_in_utc(opgate):
    opgate.env["TZ"] = "EST5"
    dates = ["2026-03-02T01:00:00+05:30", "2026-03-01 20:00:00"]
    record(opgate, [result(day, 1000, date=date) for day, date in enumerate(dates)])
    runs = opgate.json("history", "--until", "2026-03-01")["runs"]
    assert [run["date"] for run in runs] == ["2026-03-01T20:00:00Z", "2026-03-01T19:30:00Z"]
