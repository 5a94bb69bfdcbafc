"""Reading what the step `features` has written."""

from dataclasses import dataclass

import numpy as np

from logitflow.data.observations import Observations
from logitflow.records import read_record
from logitflow.steps.job import Job
from logitflow.terms.designs import Encoded, encode
from logitflow.terms.encoder import Encoder


@dataclass(frozen=True)
class Features:
    """features.json."""

    rows: int
    terms: list[str]
    encoder: Encoder


def learned_encoder(job: Job) -> Encoder:
    return read_record(job.input.features, Features).encoder


def encoded_rows(job: Job, encoder: Encoder, rows: Observations) -> Encoded:
    return encode(encoder, rows.columns, np.asarray(np.load(job.input.X, mmap_mode="r")))
