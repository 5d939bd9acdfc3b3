import pytest

from pysupraseal.filecoin import Parameters
from support.filecoin import message
from support.process import command

WINDOW = "--kind", "window-post"


def test_prove_writes_the_proof_and_reports_it(folder, tmp_path):
    output = tmp_path / "proof"
    options = "--params", folder, "--device", "cpu", "-o", output
    outcome = command("filecoin", "prove", folder / "window-post.json", *options)
    assert outcome.code == 0
    assert "accepted by Filecoin's verifier" in outcome.out
    assert output.stat().st_size == 192


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        ('{"proof_kind": []}', "needs a proof_kind"),
        ('{"proof_kind": "WINNING_POST"}', "has no vanilla_proofs"),
        ('{"proof_kind": "WINNING_POST", "vanilla_proofs": [7]}', "not base64"),
    ],
)
def test_prove_names_the_file_and_its_fault(text, cause, tmp_path):
    (path := tmp_path / "request.json").write_text(text)
    refusal = command("filecoin", "prove", path).refusal()
    assert str(path) in refusal
    assert cause in refusal


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (path := tmp_path / "request.json").open("wb") as file:
        file.truncate((1 << 30) + 1)
    assert "over the limit of 1024 MiB" in command("filecoin", "prove", path).refusal()


def test_c2_names_a_wrong_miner_and_missing_parameters(tmp_path):
    (path := tmp_path / "c1.json").write_bytes(message("porep")["vanilla_proof"])
    arguments = "c2", path, "--params", tmp_path, "-o", tmp_path / "proof"
    assert "check the miner id" in command(*arguments, "--miner-id", 7).refusal()
    assert "lotus fetch-params 2KiB" in command(*arguments).refusal()
    assert list(tmp_path.iterdir()) == [path]


def test_params_answers_no_for_missing_or_home_made_files(folder, tmp_path):
    def ask(where, *options, code):
        arguments = "filecoin", "params", "2KiB", *WINDOW, "--params", where, "--json", *options
        return command(*arguments).json(code)["window-post"]

    assert ask(folder, code=0)["problem"] is None
    assert "not as published" in ask(folder, "--digests", code=1)["problem"]
    facts = ask(tmp_path, "--record", code=1)
    assert "is missing" in facts["problem"]
    assert facts["constraints"] == 21_889


def test_samples_overwrites_nothing(tmp_path):
    files = Parameters("window-post", "2KiB", tmp_path)
    precious = [files.params_path, files.vk_path, tmp_path / "window-post.json"]
    arguments = "filecoin", "samples", tmp_path, *WINDOW, "--device", "cpu", "--json"
    precious[0].write_text("mine")
    assert "without its partner" in command(*arguments).refusal()
    for path in precious[1:]:
        path.write_text("mine")
    assert command(*arguments).json()["made"] == ["window-post-3-partitions.json"]
    assert [path.read_text() for path in precious] == ["mine"] * 3


@pytest.mark.parametrize("is_throwaway", [False, True])
def test_bench_times_whole_jobs(is_throwaway, folder, best_device, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    source = ("--dir", scratch) if is_throwaway else ("--params", folder)
    arguments = "--job", "window-post", "--sector-size", "2KiB", "--device", best_device, *source
    facts = command("bench", *arguments, "--runs", 2, "--json").json()
    assert (facts["sectors"], facts["partitions"]) == (2, 1)
    assert sum(facts["stages_s"].values()) == pytest.approx(facts["seconds"])
    assert facts["sectors_a_day"] == round(2 * 86_400 / facts["seconds"])
    assert facts["host_peak_bytes"] > 10 << 20
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--job", "porep", "--shrink", 3), "--shrink does not go with --job"),
        (("--sector-size", "64GiB"), "--sector-size needs --job"),
        (("--job", "porep", "--sector-size", "3KiB"), "give one of 2KiB"),
        (("--job", "porep", "--params", "nowhere"), "fetch-params 32GiB"),
    ],
)
def test_bench_refuses_options_that_do_not_fit(arguments, cause):
    outcome = command("bench", "--device", "cpu", *arguments)
    assert outcome.code
    assert cause in outcome.err
