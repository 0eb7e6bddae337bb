"""Fit the weights with which the memory scores a new user's rules, and write prior.json.

    .venv/bin/python scripts/fit_prior.py TABLE...

Each user's train rows are replayed in order. Valid and test rows are not used. Every table
counts about equally, so that no language pair sets the weights. To add a feature, first give it
any weight in prior.json.
"""

import argparse
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from fairseq_pepe import storage
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.rules import scoring
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.extracting.lessons import Lesson, draw_lesson
from fairseq_pepe.rules.scoring.calibration import examples
from fairseq_pepe.rules.scoring.features import FEATURES
from fairseq_pepe.rules.scoring.logistic import fit_logistic
from fairseq_pepe.rules.scoring.trials import TRIAL, Trials, run_trials
from fairseq_pepe.text.segments import Triplet

ROWS_PER_USER, TRIALS_PER_TABLE, STIFFNESS = 2500, 4000, 5.0


def trials_of(table: Path) -> Trials:
    users: dict[str, dict[Triplet, Lesson]] = defaultdict(dict)
    for row in read_rows([table], ("src", "mt", "pe")):
        triplet = row.triplet()
        is_wanted = row.split() in ("train", None) and len(users[triplet.user]) < ROWS_PER_USER
        if is_wanted and triplet.teaches and (lesson := draw_lesson(triplet)):
            users[triplet.user][triplet] = lesson
    packed = []
    for lessons in filter(None, users.values()):
        experience = Experience(range(len(lessons)), list(lessons.values()))
        packed += run_trials(experience, list(lessons), experience.last_rows(range(len(lessons))))
    return np.frombuffer(b"".join(packed), TRIAL)


def fit(tables: list[Trials]) -> dict[str, float]:
    features, is_kept, weights = examples(np.concatenate(tables))
    shares = np.concatenate([np.full(len(t), min(TRIALS_PER_TABLE / len(t), 1)) for t in tables])
    start = np.zeros(len(FEATURES))
    fitted = fit_logistic(features, is_kept, weights * shares, start, start + STIFFNESS)
    return dict(zip(FEATURES, fitted.round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, metavar="TABLE")
    with ProcessPoolExecutor() as pool:
        tables = list(pool.map(trials_of, parser.parse_args().tables))
    storage.write_record(Path(scoring.__file__).with_name("prior.json"), fit(tables))


if __name__ == "__main__":
    main()
