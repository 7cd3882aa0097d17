import unicodedata

import pytest

from tests.records.support import command, noise, save, stored
from tf1_queues import records

PLAIN = "img/a.png 3\nimg/café au lait 2.PNG 10\n"


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "img/a.png", noise(seed=1))
    save(tmp_path / "img/café au lait 2.PNG", noise(seed=2))
    return tmp_path


def write(folder, text, **options):
    (folder / "list.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return records.write_list(folder / "list.txt", folder / "out", force=True, **options)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r").rstrip(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        PLAIN.encode("cp1252"),
        unicodedata.normalize("NFD", PLAIN),
        PLAIN.replace("/", "\\"),
        "# img/a.png 9\n\n  " + PLAIN.replace("\n", "  # was 2\n \n"),
        "Training images, March 2019\npath label\n" + PLAIN,
        *(PLAIN.replace("g 3", f"g{gap}3").replace("G 1", f"G{gap}1") for gap in "\t;,"),
        '"path";"label"\n"img/a.png";"3";\n;;\n"img/café au lait 2.PNG";"10.0";\n',
    ],
)
def test_lists_as_people_save_them(folder, text):
    examples = stored(*write(folder, text).files)
    assert [(example["image_raw"], example["label"]) for example in examples] == [
        ([noise(seed=1).tobytes()], [3]),
        ([noise(seed=2).tobytes()], [10]),
    ]
    assert examples[0].keys() == {"image_raw", "label", "height", "width", "depth"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("img/absent.png 1", "'img/absent.png' does not exist"),
        ("img/a.png", "label is missing"),
        ("img/a.png cat", "'cat' is not a whole number"),
        ("img/a.png 1 2", "'1 2' is not a whole number"),
        ("img/a.png 99999999999999999999", "fits int64"),
        ("list.txt 1", "cannot decode"),
        ("a stray remark", "does not exist"),
    ],
)
def test_a_bad_line_stops_the_write_unless_skipped(folder, line, cause):
    with pytest.raises(records.BadInputError, match=f"list.txt:4: .*{cause}"):
        write(folder, f"{PLAIN}\n{line}\n{PLAIN}")
    assert not (folder / "out").exists()
    result = command("write", "list", folder / "list.txt", "-o", folder / "out", "--skip-bad")
    assert result.exit_code == 0 and "Wrote 4 records" in result.stdout
    assert "list.txt:4: warning: skipped" in result.stderr and cause in result.stderr


@pytest.mark.parametrize("line", ["img/absent.png 1", "img/absent 1"])
def test_a_bad_first_line_is_not_taken_for_a_title(folder, line):
    with pytest.raises(records.BadInputError, match="list.txt:1: "):
        write(folder, f"{line}\n{PLAIN}")


def test_names_become_labels_in_sorted_order(folder):
    written = write(folder, "img/a.png sea lion\nimg/a.png cat\n")
    assert written.classes == {"cat": 0, "sea lion": 1}
    assert [example["label"] for example in stored(*written.files)] == [[1], [0]]


def test_paths_may_start_from_the_working_folder_or_a_root(folder, monkeypatch):
    assert write(folder, "a.png 1", root=folder / "img").count == 1
    monkeypatch.chdir(folder / "img")
    assert not write(folder, "a.png 1").findings
    save(folder / "a.png", noise())
    assert write(folder, "a.png 1").findings[0].code == "two-images"
