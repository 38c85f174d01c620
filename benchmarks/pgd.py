"""Throughput of PGD-40 through the referee, beside three libraries on the bare model.

    python benchmarks/pgd.py [--rounds 31] [--device cpu]

Each contender attacks all of a target's samples, in batches of 128, on one thread.
Rounds are interleaved, and the median counts. The goal is for the attack, as it runs in a game on
the metered model. The whole game is shown too: it also copies the model, checks and classifies each
example, and plays the benign game, none of which the libraries do.
"""

import argparse
import statistics
import time

import foolbox
import torch
import torchattacks
from art.attacks.evasion import ProjectedGradientDescent
from art.estimators.classification import PyTorchClassifier
from torch import nn

from ieo_verify.game import Distinguisher, Rules, pgd
from ieo_verify.game.access.grants import side_of
from ieo_verify.game.arena import set_up
from ieo_verify.game.digits import digits
from ieo_verify.game.referee import referee
from ieo_verify.witness import Target

BATCH, STEPS, EPS = 128, 40, 0.1
STEP = 2.5 * EPS / STEPS
GOAL = 0.95
ATTACK, GAME = "refereed attack", "whole game"


def larger():
    """An untrained CNN on noise of the size of MNIST. Time does not depend on the values."""
    torch.manual_seed(0)
    layers = [nn.Conv2d(1, 16, 3, 2), nn.ReLU(), nn.Conv2d(16, 32, 3, 2), nn.ReLU(), nn.Flatten()]
    model = nn.Sequential(*layers, nn.Linear(32 * 36, 10)).eval()
    return Target(model, torch.rand(BATCH, 1, 28, 28), torch.randint(10, (BATCH,)))


def contenders(arena, clock):
    model, x, y = arena.target.model, arena.target.x, arena.target.y
    side, rules = side_of(arena.prover, "M"), Rules(Distinguisher(EPS), samples=len(x))
    batches = list(zip(x.split(BATCH), y.split(BATCH), strict=True))
    boxed = foolbox.PyTorchModel(model, bounds=(0, 1), device=x.device)
    fool = foolbox.attacks.LinfPGD(abs_stepsize=STEP, steps=STEPS, random_start=False)
    classifier = PyTorchClassifier(
        model,
        loss=nn.CrossEntropyLoss(),
        input_shape=tuple(x.shape[1:]),
        nb_classes=10,
        clip_values=(0, 1),
        device_type="gpu" if x.is_cuda else "cpu",
    )
    art = ProjectedGradientDescent(
        classifier, eps=EPS, eps_step=STEP, max_iter=STEPS, batch_size=BATCH, verbose=False
    )
    plain = torchattacks.PGD(model, eps=EPS, alpha=STEP, steps=STEPS, random_start=False)

    def refereed():
        attacking = []

        def attack(*arguments):
            start = clock()
            examples = pgd(*arguments)
            attacking.append(clock() - start)
            return examples

        assert referee(arena, attack, side, rules).figures.max_queries == STEPS
        return sum(attacking)

    return {
        GAME: refereed,
        "torchattacks": lambda: [plain(*batch).cpu() for batch in batches],
        "Foolbox": lambda: [fool.run(boxed, *batch, epsilon=EPS).cpu() for batch in batches],
        "ART": lambda: art.generate(x.cpu().numpy(), y.cpu().numpy()),
    }


def measure(runs, rounds, clock):
    """Each contender's time in each round, after one round to warm up."""
    times = {name: [] for name in (ATTACK, *runs)}
    for _ in range(rounds + 1):
        for name, run in runs.items():
            start = clock()
            result = run()
            times[name].append(clock() - start)
            if name == GAME:
                times[ATTACK].append(result)
    return {name: taken[1:] for name, taken in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    torch.set_num_threads(1)
    clock = time.process_time if options.device == "cpu" else time.perf_counter
    ratios = []
    for title, make in (("digits, 8x8", digits), ("CNN, 28x28", larger)):
        arena = set_up(make(), device=options.device)
        times = measure(contenders(arena, clock), options.rounds, clock)
        speeds = {name: len(arena.target.x) / statistics.median(t) for name, t in times.items()}
        fastest = max(speeds.keys() - {ATTACK, GAME}, key=speeds.get)
        print(f"{title}: images a second, and the ratio to {fastest}")
        for name, speed in speeds.items():
            # Round by round, so that a change in the machine's load falls on both sides.
            pairs = zip(times[fastest], times[name], strict=True)
            ratio = statistics.median(theirs / ours for theirs, ours in pairs)
            print(f"  {name:<17}{speed:6.0f}{ratio:6.2f}")
            ratios += [ratio] * (name == ATTACK)
    return int(min(ratios) < GOAL)


if __name__ == "__main__":
    raise SystemExit(main())
