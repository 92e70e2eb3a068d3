"""What both Python suites report."""

from collections import Counter


def pytest_terminal_summary(terminalreporter):
    """Says why tests were skipped, once for each reason."""
    reports = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in reports)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"skipped {count}: {reason}")
