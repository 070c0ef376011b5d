import pytest

from climbrief.workflow import fingerprint as module

FILES = {
    "script.py": "from climbrief.facts.used import f",
    "facts/__init__.py": "",
    "facts/used.py": '"""Old."""\ndef f():\n    """Old."""\n    return "old"\nclass C:\n    x = 1\n    """Old."""',
    "facts/used.csv": "old",
    "facts/shared.toml": "old",
    "facts/shapes/coast.json": "old",
    "facts/other.py": "x = 'old'",
    "facts/other.csv": "old",
}


@pytest.mark.parametrize(
    ("name", "text", "counts"),
    [
        ("facts/used.py", FILES["facts/used.py"].replace("Old", "New"), False),
        ("facts/used.py", FILES["facts/used.py"].replace('    """Old."""', ""), False),
        ("facts/used.py", FILES["facts/used.py"].replace("old", "new"), True),
        ("facts/__init__.py", "x = 1", True),
        ("facts/used.csv", "new", True),
        ("facts/shared.toml", "new", True),
        ("facts/shapes/coast.json", "new", True),
        ("facts/shapes/islands", "new", True),
        ("facts/other.py", "x = 'new'", False),
        ("facts/other.csv", "new", False),
    ],
)
def test_what_counts_as_a_change_of_code(tmp_path, monkeypatch, name, text, counts):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # The second digest finds the first one kept.

    def digest(package, files):
        for file, content in files.items():
            (package / file).parent.mkdir(parents=True, exist_ok=True)
            (package / file).write_text(content)
        monkeypatch.setattr(module, "PACKAGE", package)
        return module.fingerprints(package)["script.py"]

    assert (digest(tmp_path / "old", FILES) != digest(tmp_path / "new", FILES | {name: text})) == counts
