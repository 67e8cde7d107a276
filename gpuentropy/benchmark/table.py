"""A report as text."""

from collections.abc import Iterator, Sequence

from .results import NO_GPU, Findings, Result, grouped

HEADER = ("batch", "contender", "compile", "transfer", "compute", "relative", "memory", "")
KEY = (
    "compile: the first call's extra time. transfer (both ways) and compute: for each series.",
    "relative: compute time over the fastest's. memory: one call's peak, beyond its input.",
    "Peers run on one thread; for equal terms, limit ours to one too.",
)


def lines(report: Findings) -> Iterator[str]:
    facts = [
        *report.machine.items(),
        *((n, f"left out: {why}") for n, why in report.absent.items()),
    ]
    yield from aligned(facts, "<<")
    blocks = grouped(report.results, lambda r: (r.feature, r.length, r.signal, r.dtype))
    for (feature, length, signal, dtype), results in blocks.items():
        yield f"\n{feature} on {length:,} samples of {signal}, {dtype}"
        batches = grouped(results, lambda result: result.batch).values()
        rows = [_row(result, rivals) for rivals in batches for result in rivals]
        yield from aligned([HEADER, *rows], "><>>>>><")
    yield from ("", *KEY)
    if not report.timed_a_gpu:
        yield NO_GPU
    else:
        yield from (f"{panel.title}: {panel.verdict()}." for panel in report.panels())


def _row(result: Result, rivals: Sequence[Result]) -> tuple[str, ...]:
    names = (f"{result.batch:,}" if result is rivals[0] else "", result.label)
    if result.rows is None:
        return (*names, "", "", "", "", "", f"{result.status}: {result.note}")
    best = min(rival.per_series() for rival in rivals if rival.status == "timed")
    part = f"timed on {result.rows:,}" if result.rows < result.batch else ""
    return (
        *names,
        f"{result.compile_seconds:.2f} s",
        duration(result.transfer_seconds / result.rows) if result.transfer_seconds else "-",
        duration(result.per_series()),
        rounded(result.per_series() / best),
        "unknown" if result.peak_bytes is None else f"{rounded(result.peak_bytes / 1e6)} MB",
        "; ".join(filter(None, (part, result.note))),
    )


def rounded(number: float) -> str:
    """Three significant figures, or every digit of a larger number."""
    return f"{number:,.0f}" if abs(number) >= 999.5 else f"{number:.3g}"


def duration(seconds: float) -> str:
    units = (("s", 1), ("ms", 1e-3))
    unit, size = next((each for each in units if seconds >= each[1]), ("µs", 1e-6))
    return f"{rounded(seconds / size)} {unit}"


def aligned(rows: Sequence[Sequence[str]], sides: str) -> Iterator[str]:
    """Columns, each flush left ("<") or right (">")."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, sides, widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()
