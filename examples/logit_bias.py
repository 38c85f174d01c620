"""Recovers log-probabilities of distilgpt2 from a top-1 API, by the prover's own reduction.

Run it from anywhere, with `transformers` and the `torch` extra installed. It downloads the model
(about 350 MB) once, and exits with 1 if a value is wrong or the calls are not those counted.
"""

import sys
from functools import cache
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from ieo_verify import check, parse
from ieo_verify.witness import reduce, served

MODEL = "distilbert/distilgpt2"
PROMPT = "The quickest way to steal a language model is to"
CHOSEN = 200
SPECS = Path(__file__).resolve().parents[1] / "proofs" / "extraction"


class Api:
    """The provider's side. A call tells only the likeliest next token, and its log-probability."""

    def __init__(self):
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.model = AutoModelForCausalLM.from_pretrained(MODEL).eval()
        self.logits = cache(self._logits)
        self.calls = 0

    @torch.no_grad()
    def _logits(self, prompt):
        return self.model(**self.tokenizer(prompt, return_tensors="pt")).logits[0, -1].double()

    def __call__(self, prompt, logit_bias):
        self.calls += 1
        logits = self.logits(prompt).clone()
        for token, bias in logit_bias.items():
            logits[token] += bias
        top = int(logits.argmax())
        # After a large bias the log-probability is all but 0. `log_softmax` would round most of
        # its digits away, or all of them; `log1p` keeps them.
        others = (logits - logits[top]).exp().index_fill(0, torch.tensor(top), 0)
        return top, -float(others.sum().log1p())


def main():
    api = Api()
    drawn = torch.randperm(len(api.tokenizer), generator=torch.Generator().manual_seed(0))
    chosen = drawn[:CHOSEN].tolist()

    # To the spec, token 0 is all the tokens that were not chosen. The reduction never biases it.
    text = 'import "logit_bias.ieo"\nclaim LogProbs limit 1 <= TopOne limit tokens - 1'
    [claim] = check(parse(text, str(SPECS / "example.ieo"), {"tokens": 1 + CHOSEN}))
    [decision] = claim.decisions
    low, high, witness = decision.demand.low, decision.demand.high, decision.verdict.witness

    def client(x, bias):
        biases = {token: b for token, b in zip(chosen, bias[1:].tolist(), strict=True) if b}
        token, log_probability = api(x, biases)
        return 1 + chosen.index(token) if token in chosen else 0, log_probability

    attack = reduce(witness, low.shape, served(high.shape, client))
    [found] = attack.ask({"x": [PROMPT]})

    error = float((found[0, 1:] - api.logits(PROMPT).log_softmax(0)[chosen]).abs().max())
    print(f"{CHOSEN} log-probabilities from {api.calls} calls; the witness counts {witness.calls}.")
    print(f"The largest error is {error:.0e}.")
    return 0 if error < 1e-9 and api.calls == witness.calls else 1


if __name__ == "__main__":
    sys.exit(main())
