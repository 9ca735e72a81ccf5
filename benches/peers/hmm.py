"""Dense HMMs through the C API, beside hmmlearn, librosa and NumPy: agreement, then speed.

pip install hmmlearn librosa
"""

import ctypes
import json
import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import librosa
import numpy as np
from common import BUILD, DUNNOCK, cpu_seconds, print_table, run
from hmmlearn import _hmmc, hmm  # type: ignore

Array = np.ndarray[Any, Any]
LIBRARY = ctypes.CDLL(str(BUILD / "libdunnock.so"))
STEPS = {4: 100_000, 16: 20_000, 64: 5_000, 256: 600, 1024: 100}


class Input(ctypes.Structure):
    _fields_ = (("kind", ctypes.c_uint32), ("values", ctypes.c_void_p), ("steps", ctypes.c_size_t))


def call(name: str, *arguments: object) -> None:
    def convert(value: object) -> object:
        if isinstance(value, np.ndarray):
            return ctypes.c_void_p(value.ctypes.data)
        return ctypes.c_size_t(value) if isinstance(value, int) else value

    status = getattr(LIBRARY, f"dunnock_{name}")(*map(convert, arguments))
    if status != 0:
        raise RuntimeError(f"{name} gave status {status}")


def pack(fields: dict[str, Any], folder: Path) -> Path:
    (folder / "model.json").write_text(json.dumps(fields, default=np.ndarray.tolist))
    run([DUNNOCK, "hmm", "import", folder / "model.json", "-o", folder / "model.dnk"])
    return folder / "model.dnk"


class Ours:
    def __init__(self, path: Path, scores: Array, scoring: int) -> None:
        self.bytes = np.asarray(np.memmap(path, mode="r")).copy()
        padded = np.zeros(len(self.bytes) + 64, np.uint8)
        aligned = padded[-padded.ctypes.data % 64 :][: len(self.bytes)]
        aligned[:] = self.bytes
        self.bytes, self.scores = aligned, scores.astype(np.float32)
        model, size, self.handle = np.zeros(2, np.uintp), np.zeros(1, np.uintp), ctypes.c_void_p()
        config = np.array([16, scoring, len(scores), len(scores)], np.uint32)
        call("model_open", self.bytes, len(self.bytes), 0, model)
        call("hmm_size", model, config, size)
        self.memory = np.zeros(int(size[0]), np.uint8)
        call("hmm_init", self.memory, len(self.memory), model, config, ctypes.byref(self.handle))
        self.input = ctypes.byref(Input(0, self.scores.ctypes.data, len(scores)))
        self.path, self.rows = np.zeros(len(scores), np.uint32), np.zeros_like(self.scores)

    def search(self, name: str, output: Array) -> float:
        result = np.zeros(3, np.int64)
        call(name, self.handle, self.input, output, output.size, result)
        return float(result[0]) / 65536

    def viterbi(self) -> float:
        return self.search("hmm_decode", self.path)

    def posteriors(self) -> float:
        return self.search("hmm_posteriors", self.rows)


def numpy_viterbi(start: Array, matrix: Array, scores: Array) -> list[int]:
    into, best, choices = np.log(matrix).T.copy(), np.log(start) + scores[0], []
    for row in scores[1:]:
        ways = into + best
        choices.append(ways.argmax(1))
        best = np.take_along_axis(ways, choices[-1][:, None], 1)[:, 0] + row
    path = [int(best.argmax())]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return path[::-1]


def numpy_posteriors(start: Array, matrix: Array, scores: Array) -> Array:
    emitted, rows, arriving = np.exp(scores), np.empty_like(scores), start
    for step, row in enumerate(emitted):
        rows[step] = arriving * row
        rows[step] /= rows[step].sum()
        arriving = rows[step] @ matrix
    leaving = np.ones_like(start)
    for step in range(len(scores) - 1, 0, -1):
        leaving = matrix @ (leaving * emitted[step])
        leaving /= leaving.sum()
        rows[step - 1] *= leaving
    rows /= rows.sum(1, keepdims=True)
    return rows


def hmmlearn_posteriors(start: Array, matrix: Array, emitted: Array) -> tuple[float, Array, Array]:
    """Its faster, scaled form. It is spared the exponentials and the final product."""
    likelihood, forward, scales = _hmmc.forward_scaling(start, matrix, emitted)
    return likelihood, forward, _hmmc.backward_scaling(start, matrix, emitted, scales)


def compare(states: int, folder: Path) -> list[list[object]]:
    random = np.random.default_rng(states)
    start, matrix = random.dirichlet(np.ones(states)), random.dirichlet(np.ones(states), states)
    emitted = random.uniform(0.01, 1, (STEPS[states], states))
    scores, path = np.log(emitted), pack({"start": start, "transitions": matrix}, folder)
    ours, fixed = Ours(path, scores, 0), Ours(path, scores, 1)
    best, _ = _hmmc.viterbi(start, matrix, scores)
    likelihood, forward, backward = hmmlearn_posteriors(start, matrix, emitted)
    expected = forward * backward / (forward * backward).sum(1, keepdims=True)
    for found in (ours, fixed):
        assert abs(found.viterbi() / best - 1) < 1e-5 and abs(found.posteriors() / likelihood - 1) < 1e-4
        assert np.abs(found.rows - expected).max() < 1e-4
    viterbi: list[Any] = [
        partial(_hmmc.viterbi, start, matrix, scores),
        partial(librosa.sequence.viterbi, emitted.T, matrix, p_init=start),
        partial(numpy_viterbi, start, matrix, scores),
    ]
    posteriors: list[Any] = [
        partial(hmmlearn_posteriors, start, matrix, emitted),
        partial(numpy_posteriors, start, matrix, scores),
    ]
    rows: list[list[object]] = []
    for name, peers in [("viterbi", viterbi), ("posteriors", posteriors)]:
        peer = min(cpu_seconds(work, 2) for work in peers)
        times = [peer, cpu_seconds(getattr(ours, name), 9), cpu_seconds(getattr(fixed, name), 2)]
        speeds = [f"{scores.size * states / seconds / 1e6:,.0f}" for seconds in times]
        rows.append([name, states, *speeds, f"{peer / times[1]:.1f}"])
    return rows


def check_fitted_models(folder: Path) -> None:
    """Every kind of Gaussian model that hmmlearn fits must decode to the same path and likelihood."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(300, 2)) + 3 * (np.arange(300)[:, None] // 20 % 3)
    np.save(folder / "vectors.npy", vectors)
    for kind in ["diag", "full", "tied", "spherical"]:
        for model in [hmm.GaussianHMM(3, kind, random_state=0), hmm.GMMHMM(3, 2, covariance_type=kind, random_state=0)]:
            model.fit(vectors)
            names = ["startprob_", "transmat_", "means_", "covars_", "weights_", "covariance_type"]
            path = pack({name: getattr(model, name) for name in names if hasattr(model, name)}, folder)
            found = json.loads(run([DUNNOCK, "hmm", "decode", path, folder / "vectors.npy", "--posteriors"]).stdout)
            assert found["states"] == model.predict(vectors).tolist()
            assert abs(found["likelihood"] - model.score(vectors)) < 0.01


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        check_fitted_models(Path(name))
        rows = sorted((row for states in STEPS for row in compare(states, Path(name))), key=lambda row: str(row[0]))
    print_table(["million transitions/s", "states", "best peer", "f32", "fixed", "f32 / peer"], rows)


if __name__ == "__main__":
    main()
