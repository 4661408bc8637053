"""Scores bert-base-uncased on a sample of the examples that `pourback bert` wrote.

pip install numpy torch transformers
python examples/bert_scores.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import BertForPreTraining

BATCHES, BATCH = 8, 25

tensors = {path.stem: np.load(path, mmap_mode="r") for path in Path(sys.argv[1]).glob("*.npy")}
sample = np.random.default_rng(0).permutation(len(tensors["input_ids"]))[: BATCHES * BATCH]
model = BertForPreTraining.from_pretrained("google-bert/bert-base-uncased").eval()
losses, hits = [], []
for start in range(0, len(sample), BATCH):
    batch = {
        name: torch.from_numpy(tensor[sample[start : start + BATCH]]) for name, tensor in tensors.items()
    }
    with torch.no_grad():
        out = model(**{name: batch[name] for name in ["input_ids", "token_type_ids", "attention_mask"]})
    chosen = batch["labels"] != -100
    loss = torch.nn.functional.cross_entropy(
        out.prediction_logits[chosen], batch["labels"][chosen], reduction="none"
    )
    losses.append(loss)
    hits.append(out.seq_relationship_logits.argmax(1) == batch["next_sentence_label"])

print(
    f"{len(sample)} examples, of which {tensors['next_sentence_label'][sample].mean():.1%} are random pairs"
)
print(f"masked-word loss {torch.cat(losses).mean():.2f}")
print(f"next-sentence accuracy {torch.cat(hits).float().mean():.1%}")
