import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from gpuentropy.datasets import load_cwru

FILES = {
    "normal": (97, 98, 99, 100),
    "B007": (118, 119, 120, 121),
    "B014": (185, 186, 187, 188),
    "B021": (222, 223, 224, 225),
    "IR007": (105, 106, 107, 108),
    "IR014": (169, 170, 171, 172),
    "IR021": (209, 210, 211, 212),
    "OR007": (130, 131, 132, 133),
    "OR014": (197, 198, 199, 200),
    "OR021": (234, 235, 236, 237),
}
RAMP = np.arange(100.0)


def save(path, options=None, **variables):
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, variables or {"X107_DE_time": RAMP}, **{"oned_as": "column", **(options or {})})


def load_107(folder, **options):
    return load_cwru(folder, **{"classes": "IR007", "window": 50, **options}).windows


@pytest.mark.parametrize("load", range(4))
def test_each_class_comes_from_its_own_file(tmp_path, load):
    for number in np.ravel(list(FILES.values())):
        save(tmp_path / f"{number}.mat", **{f"X{number:03}_DE_time": np.full(800, number)})
    windows, labels = load_cwru(tmp_path, load=load, window=100, max_windows=3)
    assert labels.tolist() == ["normal"] * 2 + np.repeat(list(FILES)[1:], 3).tolist()
    assert_allclose(windows[:, 50], [FILES[label][load] for label in labels], rtol=1e-3)


def test_the_normal_recording_is_picked_by_number_and_filtered_to_12_khz(tmp_path):
    time = np.arange(4800) / 48_000
    kept, too_high = np.sin(2 * np.pi * 1000 * time), np.sin(2 * np.pi * 10_000 * time)
    save(tmp_path / "99.mat", X098_DE_time=np.zeros(4800), X099_DE_time=kept + too_high)
    (window,), _ = load_cwru(tmp_path, classes=["normal"], window=1200)
    assert_allclose(window[20:-20], kept[::4][20:-20], atol=0.01)


def test_sensor_and_hop(tmp_path):
    save(tmp_path / "107.mat", X107_DE_time=RAMP, X107_FE_time=-RAMP)
    assert load_107(tmp_path, sensor="FE", hop=20)[:, 0].tolist() == [0, -20, -40]
    with pytest.raises(ValueError, match="no variable X107_BA_time; it holds X107_DE_time, X107_F"):
        load_107(tmp_path, sensor="BA")


@pytest.mark.parametrize(
    "name",
    [
        "107.MAT",
        "12k/inner race/107.mat",
        "107 (1).mat",
        "IR007_2_107.mat",
        "0107.Mat",
        "IR007_2.mat",
        "inner.mat",
    ],
)
@pytest.mark.parametrize("options", [{}, {"oned_as": "row", "do_compression": True}])
def test_files_as_people_save_them(tmp_path, name, options):
    folder = tmp_path / "bearings [2 hp]"
    save(folder / name, options)
    for other in ["._107.mat", "1070.mat", "107.txt"]:
        (folder / other).write_text("not a recording")
    assert_array_equal(load_107(str(folder)), RAMP.reshape(2, 50))


def test_a_files_variables_count_for_more_than_its_name(tmp_path):
    save(tmp_path / "12k/IR007_2.mat")
    save(tmp_path / "48k/IR007_2.mat", X111_DE_time=-RAMP)
    save(tmp_path / "run_107.mat", X120_DE_time=2 * RAMP)
    assert_array_equal(load_107(tmp_path).ravel(), RAMP)
    assert_array_equal(load_107(tmp_path, classes="B007").ravel(), 2 * RAMP)


def test_a_recordings_own_file_wins_over_one_that_also_holds_it(tmp_path):
    save(tmp_path / "IR007_2.mat")
    save(tmp_path / "IR007_3.mat", X107_DE_time=-RAMP, X108_DE_time=2 * RAMP)
    assert_array_equal(load_107(tmp_path).ravel(), RAMP)
    assert_array_equal(load_107(tmp_path, load=3).ravel(), 2 * RAMP)


def test_a_damaged_file_without_a_number_is_named(tmp_path):
    (tmp_path / "IR007_2.mat").write_text("<html>" * 50)
    with pytest.raises(FileNotFoundError, match=r"107\.mat\n.*IR007_2\.mat is damaged"):
        load_107(tmp_path)


def test_copies_must_agree(tmp_path):
    save(tmp_path / "a/107.mat")
    save(tmp_path / "b/107.mat")
    save(tmp_path / "107_filtered.mat", X107_DE_time=2 * RAMP)
    assert_array_equal(load_107(tmp_path).ravel(), RAMP)
    save(tmp_path / "c/107.mat", X107_DE_time=2 * RAMP)
    with pytest.raises(ValueError, match="differ in X107_DE_time"):
        load_107(tmp_path)


def test_every_missing_file_is_named_with_its_address(tmp_path):
    save(tmp_path / "107.mat")
    with pytest.raises(FileNotFoundError, match=r"normal: https://.*case\.edu.*/99\.mat") as error:
        load_cwru(tmp_path)
    assert str(error.value).count("https://") == 9
    with pytest.raises(FileNotFoundError, match="does not exist"):
        load_cwru(tmp_path / "elsewhere")
    with pytest.raises(NotADirectoryError, match="pass the folder"):
        load_cwru(tmp_path / "107.mat")


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("kept", [0, 10, 100, 130, 200, "an error page"])
def test_a_failed_download_is_named(tmp_path, kept, compressed):
    path = tmp_path / "107.mat"
    save(path, {"do_compression": compressed})
    path.write_bytes(b"<html>" * 50 if kept == "an error page" else path.read_bytes()[:kept])
    with pytest.raises(ValueError, match=r"107\.mat is damaged.*download it again"):
        load_107(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"load": 4}, "0, 1, 2 or 3"),
        ({"classes": ["IR7"]}, "'IR007'.*not 'IR7'"),
        ({"classes": []}, "classes is empty"),
        ({"sensor": "drive"}, "'DE', 'FE', 'BA'"),
        ({"window": 101}, "has 100 samples"),
        ({"max_windows": 0}, "max_windows must be at least 1"),
    ],
)
def test_bad_options_are_named(tmp_path, options, message):
    save(tmp_path / "107.mat")
    with pytest.raises(ValueError, match=message):
        load_107(tmp_path, **options)


def test_a_published_file(shared_data):
    windows = load_107(shared_data, window=2048, max_windows=50)
    data = np.load(shared_data / "cwru_2hp.npz")
    (expected,) = data["signals"][data["file_numbers"] == 107]
    assert_array_equal(windows.astype(np.float32), expected.reshape(50, 2048))
