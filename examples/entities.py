"""Tags the entities in a text with dslim/bert-base-NER, and prints them as the text has them.

pip install numpy torch transformers
python examples/entities.py examples/notes.txt
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForTokenClassification

MODEL = "dslim/bert-base-NER"
BATCH = 32

with tempfile.TemporaryDirectory() as scratch:
    folder, logits = Path(scratch, "tokens"), Path(scratch, "logits.npy")
    options = ["--tokenizer", MODEL, "--offsets", "--max-len", "128", "--stride", "32", "--quiet"]
    subprocess.run(["pourback", "tokenize", sys.argv[1], "-o", folder, *options], check=True)

    model = AutoModelForTokenClassification.from_pretrained(MODEL).eval()
    ids, mask = (torch.from_numpy(np.load(folder / name)) for name in ["input_ids.npy", "attention_mask.npy"])
    with torch.no_grad():
        scores = [model(*batch).logits for batch in zip(ids.split(BATCH), mask.split(BATCH), strict=True)]
    np.save(logits, torch.cat(scores).numpy())

    subprocess.run(["pourback", "decode", folder, "--labels", logits, "-o", "-", "--quiet"], check=True)
