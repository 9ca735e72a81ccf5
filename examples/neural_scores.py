"""Prints a neural language model's log probability for each line of an N-best list, for `dunnock mt rescore --scores`.

    pip install torch transformers
    dunnock mt translate model.dnk text --nbest 20 > nbest
    python examples/neural_scores.py [MODEL] < nbest > scores

MODEL is a name on the Hugging Face hub or a folder. The default knows English as people write it.
"""

import itertools
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

BATCH = 32


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "distilbert/distilgpt2"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name)
    edge, longest = tokenizer.eos_token_id, model.config.max_position_embeddings
    texts = (line.split("|||")[1].strip().replace("&#124;", "|") for line in sys.stdin if line.strip())
    while batch := list(itertools.islice(texts, BATCH)):
        rows = [[edge, *ids][:longest] for ids in tokenizer(batch, add_special_tokens=False)["input_ids"]]
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        with torch.inference_mode():
            logits = model(ids).logits
        for row, own in zip(rows, logits, strict=True):
            expected = torch.tensor(row[1:], dtype=torch.long)
            print(f"{-torch.nn.functional.cross_entropy(own[: len(row) - 1], expected, reduction='sum').item():.4f}")


if __name__ == "__main__":
    main()
