"""The stock fairseq commands, each run as its own process."""

import json
import re
import shutil

import pytest
import torch
from support import SAMPLE, fairseq, parse_table, pepe_process, read_table, write_table

from fairseq_pepe.models.checkpoints import load_network

LONG = " ".join(["Die Lieferung ist kostenlos.", "Die Leuchte blinkt grün."] * 20 + ["Das Kabel"])


def logged(log, tag):
    return [json.loads(stats) for stats in re.findall(rf"\| {tag} \| (\{{.*\}})", log)]


def printed(output, letter):
    lines = re.findall(rf"^{letter}-(\d+)\t[^\t]*\t(.*)$", output, re.M)
    return [text for _, text in sorted(lines, key=lambda line: int(line[0]))]


@pytest.fixture(scope="module")
def network(model):
    (folder,) = model.glob("network-*")
    return folder


def test_training_logs_both_terms_and_keeps_the_best_ter(checkpoints):
    log = (checkpoints / "log").read_text()
    first, second = logged(log, "train")
    assert float(second["train_ape_loss"]) < float(first["train_ape_loss"])
    assert float(second["train_cluster_loss"]) > 0
    best = torch.load(checkpoints / "checkpoint_best.pt", weights_only=True)["extra_state"]
    assert all(stats["valid_loss"] == stats["valid_ape_loss"] for stats in logged(log, "valid"))
    assert best["val_loss"] == min(float(stats["valid_ter"]) for stats in logged(log, "valid"))


def test_resuming_equals_training_without_a_break(data, checkpoints, tmp_path):
    flags = ["--arch", "pepe_base", "--save-dir", tmp_path, "--best-checkpoint-metric", "ter"]
    fairseq("train", data, *flags, "--max-epoch", 1)
    offline = shutil.copytree(data, tmp_path / "offline") / "inventory.json"
    inventory = json.loads(offline.read_text())
    inventory["backbone"]["name"] = "gone/since"
    offline.write_text(json.dumps(inventory))
    assert len(logged(fairseq("train", offline.parent, *flags, "--max-epoch", 2), "train")) == 1
    resumed, straight = (load_network(f / "checkpoint_last.pt") for f in (tmp_path, checkpoints))
    for ours, theirs in zip(resumed.parameters(), straight.parameters(), strict=True):
        assert torch.allclose(ours, theirs, atol=1e-6)


def test_validate_repeats_trainings_figures_on_moved_data(data, checkpoints, tmp_path):
    moved = shutil.copytree(data, tmp_path / "moved")
    flags = [
        "--path",
        checkpoints / "checkpoint_last.pt",
        "--batch-size",
        16,
        "--log-format",
        "json",
    ]
    (again,) = logged(fairseq("validate", moved, *flags, "--eval-ter"), "valid")
    during = logged((checkpoints / "log").read_text(), "valid")[-1]
    for name in ("valid_ter", "valid_nll_loss"):
        assert float(again[name]) == pytest.approx(float(during[name]), abs=2e-3)


def test_fine_tuning_adds_users_and_keeps_the_old_ones(checkpoints, tmp_path):
    rows = [row | {"user": "aaron"} for row in read_table(SAMPLE) if row["user"] == "bob"]
    start = checkpoints / "checkpoint_last.pt"
    table = write_table(tmp_path / "new.tsv", rows)
    pepe_process("prepare", table, "-o", tmp_path / "data", "--like", start, "--clusters", 2)
    flags = [
        "--arch",
        "pepe_base",
        "--finetune-from-model",
        start,
        "--save-dir",
        tmp_path,
        "--bf16",
    ]
    fairseq("train", tmp_path / "data", *flags, "--max-epoch", 1, "--adversary-form", "reversal")
    before, after = load_network(start), load_network(tmp_path / "checkpoint_last.pt")
    assert after.inventory.users == ("anna", "bob", "aaron")
    old, new = (network.decoder.variant.user_bias.weight for network in (before, after))
    assert torch.equal(new[:2], old.bfloat16().float())
    assert new[2].abs().max() > 0


def test_fine_tuning_gets_its_whole_time(checkpoints, data, tmp_path):
    state = torch.load(checkpoints / "checkpoint_last.pt", weights_only=True)
    state["extra_state"]["previous_training_time"] = 2 * 3600
    torch.save(state, start := tmp_path / "start.pt")
    flags = ["--arch", "pepe_base", "--finetune-from-model", start, "--save-dir", tmp_path]
    log = fairseq("train", data, *flags, "--stop-time-hours", 1, "--max-update", 3)
    assert logged(log, "train")[-1]["train_num_updates"] == "3"


def test_generate_and_restore_give_each_row_its_users_edits(model, network, tmp_path):
    handy = {"src": "The phone is on the table.", "mt": " Das Handy liegt auf dem <b>Tisch</b>."}
    rows = [
        {"user": "bob", "note": "1", **handy},
        {"user": "bob", "note": "2", "src": "Hello", "mt": ""},
        {"user": "bob", "note": "3", "src": "", "mt": LONG},
        {"user": "anna", "note": "4", **handy},
    ]
    data = tmp_path / "data"
    pepe_process("prepare", write_table(tmp_path / "new.tsv", rows), "-o", data, "--like", model)

    def restored(*flags):
        output = fairseq("generate", data, "--path", network / "checkpoint.pt", "--beam", 3, *flags)
        (tmp_path / "out").write_text(output, encoding="utf-8")
        return parse_table(pepe_process("restore", data, tmp_path / "out").stdout)

    edited = handy["mt"].replace("Handy", "Mobiltelefon")
    apes = [handy["mt"], "", LONG, edited]
    assert restored("--nbest", 2) == [row | {"ape": a} for row, a in zip(rows, apes, strict=True)]
    assert restored("--user-id", "anna")[0]["ape"] == edited


def test_restore_finds_the_split_and_refuses_a_part_of_it(data, checkpoints, tmp_path):
    flags = ["--path", checkpoints / "checkpoint_best.pt", "--gen-subset", "valid", "--beam", 2]
    output = fairseq("generate", data, *flags)
    (tmp_path / "out").write_text(output, encoding="utf-8")
    rows = parse_table(pepe_process("restore", data, tmp_path / "out").stdout)
    assert [row["pe"] for row in rows] == [
        r["pe"] for r in read_table(SAMPLE) if r["split"] == "valid"
    ]
    assert [row["ape"] for row in rows] == printed(output, "D")
    (tmp_path / "out").write_text(output.replace("H-23\t", "X"), encoding="utf-8")
    refused = pepe_process("restore", data, tmp_path / "out", check=False)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "23 hypotheses" in refused.stderr


def test_interactive_reads_a_user_and_splits_long_lines(network):
    line = "The phone is on the table.\tDas Handy liegt auf dem <b>Tisch</b>."
    lines = f"{line}\tanna\n{line}\tbob\nThe door\t{LONG}\tbob\n{line}\tzoe\nHello\t\tbob\n"
    lines += "\t Die Tür ist offen. \tbob\nno tab\n"
    flags = [
        "--path",
        network / "checkpoint.pt",
        "--buffer-size",
        5,
        "--batch-size",
        5,
        "--beam",
        2,
    ]
    output = fairseq("interactive", network, *flags, stdin=lines)
    mt = line.split("\t")[1]
    texts = printed(output, "D")
    assert texts[:3] == [mt.replace("Handy", "Mobiltelefon"), mt, LONG]
    assert texts[4:] == ["", " Die Tür ist offen. ", ""]
    assert '"zoe" is unknown' in output
