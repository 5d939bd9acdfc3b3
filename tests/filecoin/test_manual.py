"""The manual's example that needs the Filecoin program."""

from support.manual import examples, needs_filecoin


def test_a_request_in_python(folder_for, best_device, tmp_path, monkeypatch):
    (tmp_path / "dev").symlink_to(folder_for("winning-post"))
    monkeypatch.chdir(tmp_path)
    if best_device == "cpu":
        monkeypatch.setenv("PYSUPRASEAL_BACKEND", "cpu")
    (example,) = filter(needs_filecoin, examples("docs/engine.md", "python"))
    names = {}
    exec(compile(example, "docs/engine.md", "exec"), names)
    assert len(names["proof"]) == 192
