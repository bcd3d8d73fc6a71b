"""Measures the CPU time of the audit page in Chromium, on a synthetic audit with many distinct rows.

python benchmarks/audit_page.py [--rows N]
"""

import argparse
import random
import shutil
from statistics import median

from common import format_markdown_table, get_work_path, write_text
from playwright.sync_api import sync_playwright

from lexlem_cli.core.records import UPOS_TAGS
from lexlem_cli.tasks.audit.checksums import FileChecksums
from lexlem_cli.tasks.audit.page import render_page
from lexlem_cli.tasks.audit.report import Audit, ErrorType, Finding, Location

DISABLED_FEATURES = ["gpu", "quic", "background-networking", "component-update", "sync"]
SENTENCE_LENGTH = 15
RUN_COUNT = 3


def build_synthetic_audit(row_count: int) -> Audit:
    """Return an audit of random words for a page with `row_count` rows."""
    rng, tags = random.Random(1), sorted(UPOS_TAGS)
    words = ["".join(rng.choices("aeiouõäklmnprstv", k=rng.randint(4, 12))) for _ in range(row_count)]
    findings, checksums = [], FileChecksums()
    for index, form in enumerate(words):
        sentence = (form, *rng.choices(words, k=SENTENCE_LENGTH - 1))
        line = index * (SENTENCE_LENGTH + 1) + 1
        checksums.add_sentence(sentence, (word[:-1] for word in sentence), range(line, line + len(sentence)))
        location = Location("corpus.conllu", line, f"s{index}", sentence, 0)
        detection = (round(rng.uniform(0.5, 1), 4), rng.choice(list(ErrorType)))
        findings.append(Finding(location, form, form[:-1], rng.choice(tags), form + "ma", *detection))
    findings.sort(key=lambda finding: -finding.confidence)
    word_count, checksums_by_file = row_count * SENTENCE_LENGTH, {"corpus.conllu": checksums}
    return Audit(["corpus.conllu"], word_count, findings, [], 0.5, "", checksums_by_file, language="et")


def main(rows: int) -> None:
    path = write_text([render_page(build_synthetic_audit(rows), "none")], get_work_path("audit/page.html"))
    with sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{flag}" for flag in DISABLED_FEATURES)]
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        cdp_session = page.context.new_cdp_session(page)
        cdp_session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def get_cpu_seconds() -> float:
            """Return the CPU time of the page's thread, up to the end of its next frame."""
            page.evaluate("new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))")
            metrics = cdp_session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        page.goto(path.as_uri(), timeout=0)
        table = [("Open the page", f"{get_cpu_seconds():.2f}", "")]
        steps = {
            "Find a word": lambda: page.fill("[name=word]", "kala"),
            "Find `*a*`": lambda: page.fill("[name=word]", "*a*"),
            "Clear the search": lambda: page.fill("[name=word]", ""),
            "Sort by form": lambda: page.click("th.form button"),
            "Sort by line": lambda: page.click("th.line button"),
            "Accept a row": lambda: page.keyboard.press("a"),
        }
        seconds: dict[str, list[float]] = {name: [] for name in steps}
        for name, step in [*steps.items()] * RUN_COUNT:
            start_seconds = get_cpu_seconds()
            step()
            seconds[name].append(get_cpu_seconds() - start_seconds)
    table += [
        (name, f"{durations[0]:.2f}", f"{median(durations):.2f}") for name, durations in seconds.items()
    ]
    print(f"A page of {rows:,} rows takes {path.stat().st_size / 1e6:.0f} MB.\n")
    print(format_markdown_table(["step", "first run, CPU seconds", "median"], table))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=120_000)
    main(**vars(parser.parse_args()))
