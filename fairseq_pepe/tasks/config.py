"""The task's flags."""

from dataclasses import dataclass
from typing import Optional

from fairseq.dataclass import FairseqDataclass
from omegaconf import II

from fairseq_pepe.models.config import flag


@dataclass
class PersonalApeConfig(FairseqDataclass):
    data: str = flag("", "a folder from pepe prepare")
    # fairseq's parser does not understand `str | None`.
    user_id: Optional[str] = flag(None, "take every row as this user's")  # noqa: UP045
    eval_ter: bool = flag(
        False, "log valid TER, by greedy search; on with --best-checkpoint-metric ter"
    )
    draft_and_verify: bool = flag(False, "decode as greedy search would, in far fewer passes")
    copy_noise: float = flag(0.0, "share of train rows given random pieces to copy")
    finish_on_interrupt: bool = flag(False, "on Ctrl-C, validate and save before stopping")
    native_bf16: bool = flag(False, "multiply in bf16 where the CPU or GPU has instructions for it")
    only_users: bool = flag(False, "train the users' own tables, and no shared weight")
    rebuild_batches: bool = flag(False, "draw new batches each epoch")
    extra_data: str = flag("", "a second prepared folder, whose train rows are mixed in")
    copy_rows: int = flag(0, "made-up rows to mix in, which teach the papers' decoder to copy")
    copy_pieces: int = flag(0, "the most pieces in such a row's mt; 0 follows DATA's rows")
    upsample_primary: int = flag(1, "times that DATA's train rows come in an epoch")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
