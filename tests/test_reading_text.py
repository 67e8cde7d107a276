"""Text tables as people save them give the clean table's samples, or say what is unclear."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gpuentropy.bulk.readers import ReadError, ReadOptions, contents, open_recording, spool
from gpuentropy.bulk.readers.text import blocks
from gpuentropy.bulk.readers.text import rows as text_rows

NAN = np.nan
ROWS = 120
A, B = np.random.default_rng(0).normal(size=(2, ROWS)).round(4)
TIME = np.arange(ROWS) / 100


def body(*columns, separator=",", form="{}"):
    rows = zip(*columns, strict=True)
    return "".join(separator.join(map(form.format, row)) + "\n" for row in rows)


def commas(text):
    return text.replace(".", ",")


def with_line(text, line, number):
    lines = text.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]]) + "\n"


CLEAN = "time,a,b\n" + body(TIME, A, B)
STAMPS = [f"2024-03-01 12:{i // 60:02}:{i % 60:02}" for i in range(ROWS)]


def with_a_short_top(rows, held, file, blocks=text_rows.Rows.blocks):
    """As if the lines that showed the layout were only the beginning of the file."""
    return blocks(rows, held[:150], io.StringIO(held[150:] + file.read()))


@pytest.fixture(params=["whole", "in blocks", "cell by cell"])
def read(request, tmp_path, monkeypatch):
    """Reads a text by each of the paths that must agree."""
    if request.param == "in blocks":
        monkeypatch.setattr(text_rows, "BLOCK_CHARACTERS", 150)
        monkeypatch.setattr(text_rows.Rows, "blocks", with_a_short_top)
        monkeypatch.setattr(spool, "KEPT_BYTES", 0)
        monkeypatch.setattr(contents, "PIECE_ROWS", 17)
    if request.param == "cell by cell":
        monkeypatch.setattr(blocks.BlockParser, "_with_numbers", lambda *_: None)

    def read(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        with open_recording(path, ReadOptions(**options)) as recording:
            read.recording = recording
            samples = recording.read(recording.channels, 0, 10**9)
            return {c.name: x for c, x in zip(recording.channels, samples, strict=True)}

    return read


def assert_columns(found, expected):
    assert list(found) == list(expected)
    for name, samples in expected.items():
        assert_array_equal(found[name], samples)


NAMED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  time    a   b\n" + body(TIME, A, B, separator="", form="{:10}"),
    "decimal commas": commas(CLEAN.replace(",", ";")),
    "decimal commas and tabs": commas(CLEAN.replace(",", "\t")),
    "decimal commas and spaces": commas(CLEAN.replace(",", " ")),
    "quoted decimal commas": "time,a,b\n" + commas(body(TIME, A, B, form='"{}"')),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "converted twice": "a,b\r\r\n" + body(A, B).replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "title": "Pump 3, run 12\n\n" + CLEAN,
    "title of more cells": "Pump 3, run 12, left side, warm\n" + CLEAN,
    "title of as many words": "Vibration test data\n" + CLEAN.replace(",", " "),
    "logger's units": "TIMESTAMP,RECORD,a,b\nTS,RN,Deg C,%\n,,Avg,Smp\n"
    + body(STAMPS, range(ROWS), A, B),
    "padded title": "Pump 3,,\n,,\nRate,100,\n" + CLEAN,
    "long preamble": "".join(f"Setting {i},{i}\n" for i in range(300)) + CLEAN,
    "settings as wide as the table": "Operator,Jo\nRate,100\na,b\n" + body(A, B),
    "settings above dates": "Rate,100,1\nwhen,a,b\n" + body(STAMPS, A, B),
    "wrapped name": CLEAN.replace("time", '"time\n(s)"'),
    "inches": 'Pipe of 3.5" bore\n' + CLEAN,
    "group names": ",Sensors,\n" + CLEAN,
    "units": with_line(CLEAN, "s,mV,m/s^2", 2),
    "units in brackets": with_line(CLEAN, "[s],[furlong],[-]", 2),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# made by hand\n" + with_line(CLEAN, "# 1,2,3", 40) + "% end\n",
    "commented header": "# time a b\n" + body(TIME, A, B, separator=" "),
    "comment among dates": with_line("t,a,b\n" + body(STAMPS, A, B), "#2024-01-01,1,2", 9),
    "blank lines": with_line(with_line(CLEAN, "", 50), "   ", 2) + "\n\n",
    "blank line without times": with_line("a,b\n" + body(A, B), "", 50),
    "bare separators": with_line(CLEAN, ",,", 50) + ",,\n,,\n",
    "footer": CLEAN + "\nEnd of data\nTotal,120\n",
    "totals": CLEAN + "Total,1.5,2.5\nMean,0.1,0.2\n",
    "totals in German": CLEAN + ",,\nSumme,1.5,2.5\n\nStand: 3. Mai\n",
    "totals below dates": "when,a,b\n" + body(STAMPS, A, B) + "Peak,1.5,2.5\n" * 20,
    "totals after a margin": "t,site,a,b\n" + body(TIME, ["x"] * ROWS, A, B) + ",Mean,1.5,2.5\n",
    "a last stage called max": "load,a,b\n" + body(["low"] * 110 + ["max"] * 10, A, B),
    "labels like summaries": "kind,a,b\n" + body(["min", "mean", "max"] * 40, A, B),
    "a last label of end": "t,event,a,b\n" + body(TIME, ["go"] * (ROWS - 1) + ["end"], A, B),
    "totals with no label": CLEAN + ",1.5,2.5\n",
    "numbers above the names": "Devices,,\n1000,,\n,Amplifier,\n" + with_line(CLEAN, ",V,V", 2),
    "a margin of settings": "key,value,t,a,b\n"
    + body(["Rate", "Probe"] + [""] * 118, [100, "P1"] + [""] * 118, TIME, A, B),
    "a counter and Unix time": "n,a,b,ms\n"
    + body(np.arange(ROWS) % 16, A, B, 1_700_000_000_000 + 4 * np.arange(ROWS)),
    "frames and subframes": "f,s,a,b\n" + body(*divmod(np.arange(ROWS), 10), A, B),
    "settings above an empty column": "Samples\t120\t120\nStep\t0.1\t0.1\nX\ta\tb\n"
    + body([""] * ROWS, A, B, separator="\t"),
    "ranges below the names": with_line(CLEAN, "Range=,10.0 V,10.0 V", 2),
    "a switch that stays on": "a,b,on\n" + body(A, B, [0] * 50 + [1] * 70),
    "NULs at the end": CLEAN + "\0" * 500,
    "footer with quotes": CLEAN + '"Checked by Jo,\non Monday",,\nPipe of 3.5" bore\n',
    "padded footer": "a,b\n" + body(A, B) + "End of data,\n",
    "final separator": CLEAN.replace("\n", ",\n"),
    "final separator in rows only": "time,a,b\n" + body(TIME, A, B).replace("\n", ",\n"),
    "space after separators": CLEAN.replace(",", ", "),
    "typographic minus": CLEAN.replace("-", "−"),
    "Fortran": "a b\n" + body(A, B, separator=" ", form="{:.6E}").replace("E", "D"),
    "pandas' index": pd.DataFrame({"a": A, "b": B}).to_csv(),
    "R's row names": '"a" "b"\n' + body([f'"{i + 1}"' for i in range(ROWS)], A, B, separator=" "),
    "dates": "when,a,b\n" + body(STAMPS, A, B),
    "labels": "a,label,b\n" + body(A, ["run 1", '"x, y"', '"two\nlines"'] * 40, B),
    "rare remarks": "a,b,note\n" + body(A, B).replace("\n", ",start\n", 1),
    "first remark": "a,b,note\n" + body(A, B, ["start"] + [""] * 119),
    "labels, a few of them digits": "a,b,beat\n" + body(A, B, ["N", "V", "N", "1"] * 30),
    "late remarks": "a,b,note\n" + body(A, B, [""] * 5 + ["tap"] + [""] * 114),
}


@pytest.mark.parametrize("rows", range(2, 13))
def test_a_last_stage_is_kept_wherever_a_block_ends(read, rows):
    stages = ["low"] * (ROWS - rows) + ["max"] * rows
    assert_columns(read("load,a,b\n" + body(stages, A, B)), {"a": A, "b": B})


@pytest.mark.parametrize("form", NAMED)
def test_every_form_gives_the_clean_result(read, form):
    assert_columns(read(NAMED[form]), {"a": A, "b": B})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (body(A), {"0": A}),
        ("\ufeff" + body(A), {"0": A}),
        (body(A, B), {"0": A, "1": B}),
        ("A short title here\n" + body(A, B, separator=" "), {"0": A, "1": B}),
        ("Pump, left\n" + body(A, B, B), {"0": A, "1": B, "2": B}),
        ("Export of pump 3\n\n" + body(A), {"0": A}),
        ("Report,\n,\n" + body(A, B), {"0": A, "1": B}),
        ('Pump report\n""\nPM2.5\n' + body(A), {"PM2.5": A}),
        ("Rate: 200\n\n" + body(A, B, separator=" "), {"0": A, "1": B}),
        ("# pressure\n\n" + body(A), {"pressure": A}),
        ("Pump test data\nA B C\n" + body(A, B, A, separator=" "), {"A": A, "B": B, "C": A}),
        ("Sensor 1  Sensor 2\n" + body(A, B, separator="  "), {"Sensor 1": A, "Sensor 2": B}),
        (body(TIME, A), {"1": A}),
        (body([""] * ROWS, TIME, A), {"2": A}),
        (body(range(ROWS), A), {"1": A}),
        (body(STAMPS, A), {"1": A}),
        (body(TIME), {"0": TIME}),
        (body(np.cumsum(abs(B)), A), {"1": A}),
        ("0\n3\n1\n2\n", {"0": [0, 3, 1, 2]}),
        ("NaN\n3\n1\n", {"0": [NAN, 3, 1]}),
        (",1.5\n3,2\n1,7\n", {"0": [NAN, 3, 1], "1": [1.5, 2, 7]}),
        (pd.DataFrame([A, B, A]).T.to_csv(index=False), {"0": A, "1": B, "2": A}),
        (pd.Series(A).to_csv(), {"0.1": A}),
        ("x-axis,1,2\nsecond,Volt,Volt\n" + body(TIME, A, B), {"1": A, "2": B}),
        ("time,1,2\n" + body(TIME, A, B), {"1": A, "2": B}),
    ],
)
def test_a_first_row_is_neither_lost_nor_invented(read, text, expected):
    assert_columns(read(text), expected)


@pytest.mark.parametrize(
    ("title", "separator"),
    [("Sample rate: 100", " "), ("Device:,X200,fast", ","), ("Pump report", " "), ("Pump", ";")],
)
def test_a_setting_or_a_short_title_is_not_names(read, title, separator):
    text = f"{title}\n{body(TIME, A, B, separator=separator)}"
    assert_columns(read(text), {"1": A, "2": B})


@pytest.mark.parametrize(
    ("line", "separator", "name"),
    [
        ("Pump report", " ", "report"),
        ("Pump 3, run 12", ",", "run 12"),
        ("# Bearing test, drive end", ",", "drive end"),
        ("Rate,100", ",", "100"),
        ("Operator\tJo", "\t", "Jo"),
        ("Position Force", " ", "Force"),
        ("Depth, Gamma ray", ", ", "Gamma ray"),
    ],
)
def test_whatever_names_a_rising_column_it_is_left_out_unless_asked_for(
    read, line, separator, name
):
    text = f"{line}\n{body(TIME, A, separator=separator)}"
    assert_columns(read(text), {name: A})
    assert_columns(read(text, skip_rows=1), {"1": A})
    assert_array_equal(list(read(text, channels=[0, 1]).values()), [TIME, A])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (commas(body(A)), {"0": A}),
        ("Voltage, mV\n" + commas(body(A)), {"Voltage, mV": A}),
        ("x\n1,5\n2,7\n-3,1\n", {"x": [1.5, 2.7, -3.1]}),
        ("x,y\n1,5\n2,7\n-3,1\n", {"x": [1, 2, -3], "y": [5, 7, 1]}),
        ("x\n1,234.5\n2,100.0\n", {"x": [1234.5, 2100]}),
        ("x\n1.234,5\n987,0\n", {"x": [1234.5, 987]}),
        ("t x\n10:00:00,500 595,1\n10:00:01,500 -0,25\n", {"x": [595.1, -0.25]}),
        ("t,x\n2024-01-01 10:00:00,500\n2024-01-01 10:00:01,25\n", {"x": [500, 25]}),
        ("4,5\n2,-7\n3,1\n", {"0": [4, 2, 3], "1": [5, -7, 1]}),
        (
            "x;y\n" + "0;0\n" * 300 + "1,5;2\n0;0\n",
            {"x": [0] * 300 + [1.5, 0], "y": [0] * 300 + [2, 0]},
        ),
        ('x,y\n"1,234.5",1\n-2.25,0\n', {"x": [1234.5, -2.25], "y": [1, 0]}),
        ("x;y\n1.234,5;1\n1\xa0000;0\n", {"x": [1234.5, 1000], "y": [1, 0]}),
    ],
)
def test_commas(read, text, expected):
    assert_columns(read(text), expected)


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", "NaN", "nan", "#N/A", "#DIV/0!", "null"])
@pytest.mark.parametrize("line", [2, 70])
def test_a_missing_cell_keeps_its_place(read, cell, line):
    found = read(with_line("a,b\n" + body(A, B), f"{cell},7.5", line))
    assert_columns(found, {"a": np.insert(A, line - 2, NAN), "b": np.insert(B, line - 2, 7.5)})


@pytest.mark.parametrize("heading", ["", "when,a\n", "2024-03-01,\n"])
def test_first_rows_that_have_only_their_time_keep_their_place(read, heading):
    found = read(heading + body(STAMPS, ["", "", *A[2:]]))
    assert_array_equal(list(found.values()), [[NAN, NAN, *A[2:]]])


@pytest.mark.parametrize("row", [0, 50])
def test_pandas_writes_a_missing_sample_of_one_column_as_quotes(read, row):
    samples = np.insert(A, row, NAN)
    assert_columns(read(pd.DataFrame({"a": samples}).to_csv(index=False)), {"a": samples})


ONE, TWO = "a\n" + body(A), "a,b\n" + body(A, B)
SITES = "site,a,b\n" + body(["north"] * ROWS, A, B)
BEATS = np.round(800 + 90 * A).astype(int)
GAP = np.insert(A, 48, NAN)


@pytest.mark.parametrize(
    ("text", "cause", "option", "expected"),
    [
        ("4,5\n2,7\n3,1\n", "one number or two", {"decimal": ","}, [4.5, 2.7, 3.1]),
        ("4,5\n2,7\n3,1\n", "one number or two", {"separator": ","}, [4, 2, 3]),
        ("x\ty\n1,234\t1\n987\t0\n", "thousands", {"decimal": "."}, [1234, 987]),
        ('x,y\n"1,234",0.5\n987,0\n', "thousands", {"decimal": "."}, [1234, 987]),
        ("x;y\n1.234;1\n987;0\n", "thousands", {"decimal": ","}, [1234, 987]),
        (with_line(ONE, "", 50), "line 50 is empty", {"empty_rows": "missing"}, GAP),
        (with_line(ONE, "", 50), "line 50 is empty", {"empty_rows": "skip"}, A),
        (with_line(ONE, "", 2), "line 2 is empty", {"empty_rows": "missing"}, [NAN, *A]),
        (with_line(TWO, ",", 50), "line 50 is empty", {"empty_rows": "missing"}, GAP),
        (with_line(TWO, "OVER,1", 50), "line 50: 'OVER' in column 'a'", {"missing": "OVER"}, GAP),
        (with_line(ONE, "ERR", 50), "line 50: 'ERR'", {"missing": "ERR"}, GAP),
        (with_line(TWO, "ERR,1.5", 2), "line 2.*mixes", {"missing": "ERR"}, [NAN, *A]),
        ("ERR,1.5\n" + body(A, B), "line 1.*mixes", {"missing": "ERR"}, [NAN, *A]),
        (
            "t,a\n" + body(STAMPS, ["ERR", *A[1:]]),
            "line 2.*mixes",
            {"missing": "ERR"},
            [NAN, *A[1:]],
        ),
        ("a,b,c\nERR,1,\n" + body(A, B, B), "line 2.*mixes", {"missing": "ERR"}, [NAN, *A]),
        (with_line(ONE, "about 1.5", 2), "line 2.*mixes", {"missing": "about 1.5"}, [NAN, *A]),
        ("rr\nabout 810\n795\n802\n", "line 2.*mixes", {"missing": "about 810"}, [NAN, 795, 802]),
        ("<0.1\n" + body(A), "line 1.*mixes", {"missing": "<0.1"}, [NAN, *A]),
        (TWO + "Average,0.2\n", "line 122: 'Average'", {"skip_footer": 1}, A),
        (TWO + "1,2,3\nChecked\n\n", "line 122 has 3 cells.*skip_footer=2", {"skip_footer": 2}, A),
        (with_line(TWO, "0.5,1,0.7", 50), "line 50 has 3", {"ragged": True}, np.insert(A, 48, 0.5)),
        (SITES + "Summe,1.5,2\nMax:,3,4\n", "line 122.*skip_footer=2", {"skip_footer": 2}, A),
        (TWO + "\n0.01,0.02\n", "line 123.*skip_footer=1", {"skip_footer": 1}, A),
        (TWO.replace("\n", ",\n") + "0.1,0.2,Mean\n", "line 122", {"skip_footer": 1}, A),
        (TWO + "0.5,900\n", "line 122.*skip_footer=1", {"skip_footer": 1}, A),
        (CLEAN + "1.19,900,900\n", "line 122.*skip_footer=1", {"skip_footer": 1}, A),
        (body(STAMPS, A) + "2024-03-01,900\n", "line 121", {"skip_footer": 1}, A),
        (CLEAN + CLEAN, "line 122: 'time'.*skip_footer=121", {"skip_footer": 121}, A),
        (SITES + ",1.5,2\n", "line 122.*skip_footer=1", {"skip_footer": 1}, A),
        (SITES + "end,1.5,2\n", "line 122.*skip_footer=0", {"skip_footer": 0}, [*A, 1.5]),
        (ONE + "900\n\nEnd\n", "line 122.*skip_footer=3", {"skip_footer": 3}, A),
        (ONE + f"{A.sum():.4f}\n{A.mean()}\n", "line 122.*skip_footer=2", {"skip_footer": 2}, A),
        ("1700000000.00\n64.000000\n" + body(A), "line 2.*skip_rows=2", {"skip_rows": 2}, A),
        ("1700000000.00\n1.000000\n" + body(A), "line 1.*skip_rows=2", {"skip_rows": 2}, A),
        ("1\n1700000000\n" + body(A), "line 2.*skip_rows=2", {"skip_rows": 2}, A),
        ("90.5\n" + body(A), "line 1.*skip_rows=0", {"skip_rows": 0}, [90.5, *A]),
        ("120,0.5\n" + body(TIME, A), "line 1.*skip_rows=1", {"skip_rows": 1}, A),
        ("0\n" + body(BEATS), "names or samples", {"header": True}, BEATS),
        ("0\n" + body(BEATS), "names or samples", {"header": False}, [0, *BEATS]),
        ("1.5,2.5\nGain,Zero\n3.5,4.5\n" + TWO, "line 2.*skip_rows=3", {"skip_rows": 3}, A),
        (body(*np.stack([A, B]).T), "2 rows of 120 cells", {"axis": 1}, A),
        (",".join(map(str, A)), "one row", {"axis": 1}, A),
        ('Heart rate\n""\n' + body(A), "or a title", {"header": True}, [NAN, *A]),
        ('Pump report\n""\n' + body(A), "or a title", {"header": False}, A),
        (with_line(TWO, "Gain,1", 2), "line 2.*mixes", {"skip_rows": 2}, A),
        ("0\n" + body(A), "names or samples", {"header": True}, A),
        ("0\n" + body(A), "names or samples", {"header": False}, [0, *A]),
        ("400,450\n" + body(A, B), "names or samples", {"header": True}, A),
        ("Export of pump 3\n\n0\n" + body(A), "names or samples", {"header": True}, A),
        (
            "Pump test data\n0 1 2\n" + body(A, B, B, separator=" "),
            "names or samples",
            {"header": True},
            A,
        ),
        ("Rate,100\n4,-5\n2,7\n", "line 1.*mixes", {"skip_rows": 1}, [4, 2]),
        ("Pump, left\n4,5,6\n2,7,1\n", "2 names", {"header": False}, [4, 2]),
        ("1,234.5\n2,100.0\n", "one number or two", {"separator": "tab"}, [1234.5, 2100]),
        (ONE.encode("utf-16"), "not UTF-8", {"encoding": "utf-16"}, A),
    ],
)
def test_what_is_unclear_names_the_option_that_settles_it(read, text, cause, option, expected):
    with pytest.raises(ReadError, match=rf"table\.csv: .*{cause}") as caught:
        read(text)
    assert re.search("--(no-)?" + next(iter(option)).replace("_", "-"), str(caught.value))
    assert_array_equal(next(iter(read(text, **option).values())), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows of numbers"),
        ("1.5,2.5,3.5\n", "one row"),
        (TWO + "0.3", "line 122 .*truncated"),
        (with_line(TWO, "1,234.5,2", 50), "line 50 has 3 cells"),
        (with_line(TWO, "Paused", 50), "line 50 is text"),
        ("a,b\n" + body([*A[:90], *["OVER"] * 30], B), "line 92: 'OVER'"),
        (with_line(TWO, "a,b", 50), "line 50: 'a'"),
        (with_line(TWO, "1_0,2", 50), "line 50: '1_0'"),
        (with_line(body(A, B, A, separator=" "), "1 2", 50), "line 50 has 2 cells"),
        ("a,b\n" + commas(body(abs(A), abs(B))), "2 names"),
        ("a,b\n" + body([f"({abs(x)})" for x in A], B), r"line 2: '\("),
        (with_line("a,c\n" + body(A, ["x"] * ROWS), '1,"x', 50), "line 50 opens a quote"),
    ],
)
def test_a_broken_table_is_refused(read, text, cause):
    with pytest.raises(ReadError, match=cause):
        read(text)


@pytest.mark.parametrize("footer", ["End of data\n", "\n\nEOF", "\x1a"])
def test_a_footer_below_one_column(read, footer):
    assert_columns(read(ONE + footer), {"a": A})


@pytest.mark.parametrize("time", ["NaT", "ERR", ""])
def test_a_last_row_with_no_time_is_skipped(read, time):
    assert_columns(read("when,a\n" + body([*STAMPS[:-1], time], A)), {"a": A[:-1]})


@pytest.mark.parametrize("time", ["NaN", ""])
def test_a_first_row_with_no_time_keeps_its_samples(read, time):
    assert_columns(read("t,a\n" + body([time, *TIME[1:]], A)), {"a": A})


def test_a_signal_outlives_its_clock(read):
    assert_columns(read("t,a\n" + body([*TIME[:-40], *[""] * 40], A)), {"a": A})


ROW = np.arange(ROWS)
ORDINARY = {
    "a spike": np.where(ROW == 60, 1e6, A),
    "a spike near the start": np.where(ROW == 2, 50, A),
    "a spike near the end": np.where(ROW == ROWS - 2, 50, A),
    "a trend": ROW / 3 + A,
    "a ramp": ROW * 1.0,
    "a decay": 1000 * np.exp(-ROW / 2) + A / 100,
    "growth": np.exp(ROW / 4),
    "two levels": (A > 0) * 1,
    "few levels": np.round(A / 2).astype(int),
    "a slow staircase": np.round(3 * np.sin(ROW / 30)).astype(int),
    "stages in turn": ROW // 7 % 4,
    "an event at the start": (ROW == 0) * 1,
    "a constant": np.ones(ROWS),
    "a sine": np.sin(ROW / 9),
    "a triangle": abs(ROW % 40 - 20),
    "heavy tails": A / B,
}


@pytest.mark.parametrize("signal", ORDINARY)
@pytest.mark.parametrize("names", [True, False])
def test_an_ordinary_signal_is_neither_refused_nor_left_out(read, signal, names):
    x = ORDINARY[signal]
    assert_array_equal(list(read("x\n" * names + body(x)).values()), [x])
    assert_array_equal(list(read("t,x\n" * names + body(TIME + 0.5, x)).values()), [x])


@pytest.mark.parametrize("row", [0, -1])
def test_a_row_that_has_its_time_is_a_sample_whatever_it_holds(read, row):
    x = A.copy()
    x[row] = 1e6
    assert_columns(read("t,x\n" + body(TIME, x)), {"x": x})
    assert_columns(read("t,x\n" + body(STAMPS, x)), {"x": x})


@pytest.mark.parametrize("dtype", ["u1", "<i2", "<i4", "<f4", "<f8"])
@pytest.mark.parametrize("samples", [200 * A, 60 + A, 0 * A])
def test_a_binary_file_is_not_blamed_on_its_encoding(read, dtype, samples):
    with pytest.raises(
        ReadError, match=r"binary|no rows of numbers|no column of numbers"
    ) as caught:
        read(abs(np.tile(samples, 9)).astype(dtype).tobytes())
    assert "--encoding" not in str(caught.value)


@pytest.mark.parametrize(("cell", "missing"), [("-999", -999), ("-999.00", -999), ("-999", -999.0)])
def test_a_number_that_means_missing_does_so_however_it_is_spelled(read, cell, missing):
    assert_columns(read(with_line(ONE, cell, 50), missing=missing), {"a": GAP})


@pytest.mark.parametrize("options", [{"encoding": "UTF8"}, {"missing": None}])
def test_stating_a_default_changes_nothing(read, options):
    assert_columns(read("\ufeff" + body(A), **options), {"0": A})


def test_a_bad_cell_spoils_only_its_own_column(read):
    assert_columns(read(with_line(TWO, "OVER,1", 50), channels="b"), {"b": np.insert(B, 48, 1)})


def test_repeated_names_are_numbered(read):
    assert_columns(read("a,a,a.1\n" + body(A, B, -A)), {"a": A, "a.2": B, "a.1": -A})


def test_a_wide_table_below_a_title(read):
    samples = np.random.default_rng(2).normal(size=(500, 12)).round(3)
    assert_array_equal(list(read("Array\n" + body(*samples), axis=0).values()), samples)


def test_every_digit_is_kept(read):
    samples = np.random.default_rng(1).normal(size=200) * 10.0 ** np.arange(-100, 100)
    assert_array_equal(read(body(samples), skip_footer=0)["0"], samples)


@pytest.mark.parametrize(
    ("heading", "fs"),
    [
        ("time,a", None),
        ("Time (s),a", 100),
        ("t_ms,a", 1e5),
        ("TimeUS,a", 1e8),
        ("time,a\nsec,V", 100),
    ],
)
def test_the_rate_comes_from_times_only_in_a_stated_unit(read, heading, fs):
    read(f"{heading}\n{body(TIME, A)}")
    assert [(channel.name, channel.fs) for channel in read.recording.channels] == [("a", fs)]


def test_names_with_spaces_in_a_table_of_spaces(read):
    assert_columns(read("Time (s) Accel (g)\n" + body(TIME, A, separator=" ")), {"Accel (g)": A})


def test_what_was_left_out_is_said(read):
    read("Time,No.,label,spare,a\n" + body(TIME, range(ROWS), ["x"] * ROWS, [""] * ROWS, A))
    reasons = {"Time": "time or index", "No.": "time or index", "label": "text", "spare": "empty"}
    assert read.recording.left_out == reasons


def test_heartbeats(shared_data):
    path = shared_data / "nsr040_rr_secs.txt"
    with open_recording(path, ReadOptions()) as recording:
        assert_array_equal(recording.read(recording.channels, 0, 10**6), [np.loadtxt(path)])
