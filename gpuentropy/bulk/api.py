"""`gpuentropy.extract`. Its machinery is imported when it is called."""

import logging
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from ..core.checks import flag
from ..features import Specification

MOST_FAILURES_SHOWN = 20


def extract(
    source: Any,
    features: Specification,
    *,
    window: int | str | None = None,
    hop: int | str | None = None,
    channels: Any = None,
    axis: int | None = None,
    by: Any = None,
    format: str | None = None,
    fs: float | Mapping[str, float] | None = None,
    resample: float | None = None,
    detrend: str | None = None,
    wide: bool = False,
    pairs: Any = None,
    path_columns: str | None = None,
    nan_policy: str = "propagate",
    preprocess: Callable | None = None,
    dtype: Any = None,
    backend: str = "auto",
    client: Any = None,
    output: str | os.PathLike | None = None,
    overwrite: bool = False,
    update: bool = False,
    progress: bool | str = "auto",
    **reading: Any,
) -> Any:
    """Features of every window of every channel, from recordings of any size.

    Returns a DataFrame with a row a window: `source`, `recording` if a source holds several,
    `channel`, `start`, `time` where it is known, any `path_columns`, then a column a value. Its
    `attrs` hold the names of those `features`, the `backend` that was taken, the sources that
    `failed`, the files `passed_over`, the channels `left_out` and the causes of `undefined` values.
    With `output`, it writes the table there and returns the path.

    A source that fails is named in a warning and the others are finished; if all fail, it raises.

    Parameters
    ----------
    source
        An array, a table, MNE's `Raw` or `Epochs`, a path, a glob, a folder, or a list of these.
    features
        A name, a list of names, or {label: options}. The label is the feature's name unless the
        options hold "feature". `scales` makes a single-scale measure multiscale. A measure of
        your own, or a function from (rows, time) to values, may stand in for a name.
    window, hop
        Samples, or a duration such as "0.5s". Without a window, each channel is taken whole.
        A window in samples needs one sampling rate throughout the table.
    channels
        A name, a pattern, an index or a list of these. The default is every signal.
    axis
        The time axis. The default is a dimension named "time", a table's rows, or a matrix's
        longer side, if the other has at most 64.
    by
        The column or columns of ids in a table that holds several recordings; False for one.
    format
        Such as "text" or "hdf5", for files whose suffix does not say.
    fs
        The sampling rate in Hz, in place of the file's; or {glob: rate}, where the first that
        fits a file's path applies.
    resample
        A rate in Hz to bring every channel to, before its windows are cut.
    detrend
        "constant" or "linear" takes each window's mean or least-squares line away.
    wide
        Whether a row holds a window of all the channels, side by side. A feature of two or more
        channels implies it.
    pairs
        The channels that features of two series compare, as [(x, y), ...]. The default is each
        with every later one.
    path_columns
        A pattern for the end of each path, whose fields become columns, such as
        "{fault}/{load:d}hp_{date:%Y%m%d}*".
    nan_policy
        "propagate", "omit" or "raise", for the features that do not have their own.
    preprocess
        Maps each batch of windows, (rows, time) on its device, as a filter would.
    dtype
        "float32" or "float64". The default follows the samples.
    backend
        "numpy", "cupy", "jax", or "auto" for the GPUs if they work and the job repays them.
    client
        A `distributed.Client`, whose workers then do the computing.
    output
        A .parquet or .csv path. If a run is stopped, the same call resumes it.
    overwrite, update
        Replace an existing output, or add new and changed files to it.
    progress
        Whether to show a bar and a summary. "auto" shows them on a terminal.
    **reading
        `pauses="ignore"` lets windows span a pause in the clock. For text tables that are
        ambiguous: `separator`, `decimal`, `header`, `skip_rows`, `skip_footer`, `missing`,
        `empty_rows`, `ragged` and `encoding`.

    Examples
    --------
    >>> import numpy as np, gpuentropy as ge
    >>> x = np.random.default_rng(0).normal(size=(2, 3000))
    >>> table = ge.extract(x, {"rcmse": {"scales": 2}}, window="1s", fs=1000, progress=False)
    >>> list(table.columns), len(table)
    (['source', 'channel', 'start', 'time', 'rcmse_1', 'rcmse_2'], 6)
    """
    from .extraction import Extraction
    from .output import Output
    from .progress import is_shown
    from .request import Request, reading_options

    request = Request(
        features,
        reading=reading_options(channels=channels, axis=axis, by=by, format=format, **reading),
        window=window,
        hop=hop,
        fs=fs,
        resample=resample,
        detrend=detrend,
        wide=wide,
        pairs=pairs,
        path_columns=path_columns,
        nan_policy=nan_policy,
        preprocess=preprocess,
        dtype=dtype,
        backend=backend,
    )
    extraction = Extraction(request, client, is_shown(progress))
    summary = extraction.summary
    if output is not None:
        target = Output(output, flag("overwrite", overwrite), flag("update", update))
        extraction.to_file(source, target)
        result: Any = target.name
    elif update or overwrite:
        raise ValueError("update and overwrite concern a table on disk, so give its path as output")
    else:
        layout, blocks = extraction.to_memory(source)
        result = layout.frame(blocks)
        names = ("backend", "failed", "passed_over", "left_out", "undefined")
        result.attrs = {name: getattr(summary, name) for name in names}
        result.attrs["features"] = layout.columns

    report = "\n".join(summary.lines())
    logging.getLogger("gpuentropy").info(report)
    if extraction.show_progress:
        print(report, file=sys.stderr)
    if failures := list(summary.failed.values()):
        heading = f"{len(failures):,} of the sources failed, and gave no rows:"
        more = ["..."] * (len(failures) > MOST_FAILURES_SHOWN)
        warnings.warn("\n".join([heading, *failures[:MOST_FAILURES_SHOWN], *more]), stacklevel=2)
    for message in summary.warnings:
        warnings.warn(message, stacklevel=2)
    return result
