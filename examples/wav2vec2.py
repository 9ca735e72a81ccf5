"""Runs wav2vec2 on 16 kHz recordings, and decodes its scores with Dunnock.

pip install torch transformers soundfile
python examples/wav2vec2.py speech.wav --lm /usr/share/pocketsphinx/model/en-us/en-us.lm.bin --json

Options that it does not know go to `dunnock asr transcribe`. DUNNOCK names the command, if it is not on the path.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import torch
from transformers import AutoModelForCTC, AutoProcessor

DUNNOCK = os.environ.get("DUNNOCK", "dunnock")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h", help="a name on the hub, or a folder")
    parser.add_argument("--lm", help="an n-gram model")
    parser.add_argument("--grammar", help="commands, in JSGF")
    arguments, options = parser.parse_known_args()
    processor = AutoProcessor.from_pretrained(arguments.model)
    network = AutoModelForCTC.from_pretrained(arguments.model).eval()
    model_rate = processor.feature_extractor.sampling_rate

    with tempfile.TemporaryDirectory() as folder:
        tokens, packed = Path(folder, "vocab.json"), Path(folder, "model.dnk")
        tokens.write_text(json.dumps(processor.tokenizer.convert_ids_to_tokens(range(network.config.vocab_size))))
        language = [f"--{name}={path}" for name in ["lm", "grammar"] if (path := getattr(arguments, name))]
        blank = f"--blank={network.config.pad_token_id}"
        subprocess.run(
            [DUNNOCK, "asr", "import", "-o", str(packed), f"--tokens={tokens}", blank, *language], check=True
        )

        files = [f"{folder}/{index}.npy" for index in range(len(arguments.recordings))]
        for recording, file in zip(arguments.recordings, files, strict=True):
            samples, rate = soundfile.read(recording, dtype="float32", always_2d=True)
            if rate != model_rate:
                sys.exit(f"{recording} has {rate} samples a second, and the model takes {model_rate}")
            with torch.no_grad():
                inputs = processor(samples.mean(axis=1), sampling_rate=rate, return_tensors="pt")
                np.save(file, network(**inputs).logits.numpy())
        return subprocess.run([DUNNOCK, "asr", "transcribe", str(packed), *files, *options], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
