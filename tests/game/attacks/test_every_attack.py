"""Each evasion attack of ART, Foolbox and torchattacks does as well in a game as it does alone.

These run under `--hypothesis-profile=long`. An attack that cannot run alone is skipped, with the
library's own error: some need further packages, or another kind of model.
"""

import inspect

import pytest
import torch
from hypothesis import settings
from torch import nn

from ieo_verify.game import Distinguisher, from_art, from_foolbox, from_torchattacks
from ieo_verify.game.seeding import seeded
from tests.game.attacks.test_libraries import evasion, foolbox, torchattacks
from tests.game.images import FORMS, Around, plain
from tests.game.toys import game

pytestmark = [
    pytest.mark.filterwarnings("ignore"),
    pytest.mark.skipif(settings.default.derandomize, reason="runs in the long profile"),
]

COUNT, CLASSES = 16, 10
NET, X, _ = plain()
X, Y = X[:COUNT], NET(X[:COUNT]).argmax(1)
RADII = {"linf": 0.03, "l2": 0.5, "l1": 4.0}

SHORT = {"max_iter": 5, "max_iterations": 10, "steps": 10, "nb_steps": 10, "n_queries": 200}
SHORT |= {"max_eval": 100, "init_eval": 20, "nb_random_init": 1, "binary_search_steps": 3}
SHORT |= {"num_trial": 10, "k": 10, "eps_step": 0.01, "verbose": False}
PATCH = {"patch_shape": (3, 8, 8), "scale_min": 0.9, "learning_rate": 0.1}
GRAPHITE = {"net_size": (8, 8), "num_xforms": 2, "first_steps": 20, "patch_removal_size": 2}
OWN = {
    "ART AdversarialPatch": PATCH,
    "ART AdversarialPatchNumpy": PATCH,
    "ART AdversarialPatchPyTorch": PATCH,
    "ART AutoConjugateGradient": {"eps_step": 0.06},
    "ART CarliniL0Method": {"initial_const": 10.0, "max_iter": 2, "binary_search_steps": 1},
    "ART CarliniL2Method": {"initial_const": 1.0},
    "ART CarliniLInfMethod": {"initial_const": 1.0, "largest_const": 2.0},
    "ART GeoDA": {"sub_dim": 4, "max_iter": 1000},
    "ART GRAPHITEWhiteboxPyTorch": GRAPHITE,
    "ART PixelAttack": {"th": 8, "max_iter": 2},
    "ART ShadowAttack": {"batch_size": 8, "sigma": 0.05},
    "ART SignOPTAttack": {"max_iter": 1},
    "ART SimBA": {"attack": "px", "max_iter": 100},
    "ART SpatialTransformation": {"max_translation": 20.0, "num_translations": 3},
    "ART SquareAttack": {"max_iter": 100},
    "ART TargetedUniversalPerturbation": {"attacker_params": {"eps": 0.03, "targeted": True}},
    "ART ThresholdAttack": {"th": 20, "max_iter": 2},
    "ART Wasserstein": {"conjugate_sinkhorn_max_iter": 5, "projected_sinkhorn_max_iter": 5}
    | {"regularization": 100.0, "kernel_size": 3, "eps_step": 0.1},
    "ART ZooAttack": {"use_resize": False, "use_importance": False, "initial_const": 10.0},
    "Foolbox GenAttack": {"steps": 100},
    "Foolbox HopSkipJumpAttack": {"steps": 4},
    "Foolbox SaltAndPepperNoiseAttack": {"steps": 100},
    "torchattacks SPSA": {"nb_iter": 4},
}
ON_PROBABILITIES = {"SimBA", "VirtualAdversarialMethod"}
AIMED_BY_Y = {"SaliencyMapMethod", "TargetedUniversalPerturbation", "GRAPHITEWhiteboxPyTorch"}
NEED_Y = (AIMED_BY_Y - {"SaliencyMapMethod"}) | {"CompositeAdversarialAttackPyTorch"}
NEED_Y |= {"AdversarialPatch", "AdversarialPatchNumpy"}
GENERATE = {"SignOPTAttack": {"x_init": plain()[1].numpy()}}


class AdversarialPatchNumpy(evasion.AdversarialPatchNumpy):
    def reset_patch(self, value):
        super().reset_patch(float(value))  # under NumPy 2, it would start with no patch


def art_alone(kind, options, eps, goals):
    from art.estimators.classification import PyTorchClassifier

    name = kind.__name__
    # Some attacks query in float64.
    net = Around(NET, torch.Tensor.float, lambda z: z.softmax(1) if name in ON_PROBABILITIES else z)
    classifier = PyTorchClassifier(
        net, nn.CrossEntropyLoss(), (3, 8, 8), CLASSES, clip_values=(0, 1), device_type="cpu"
    )
    aims = "targeted" in arguments(kind) and name != "AutoAttack"
    if goals is not None and not (aims or name in AIMED_BY_Y):
        raise ValueError("it has no targeted mode")
    options = options | ({"eps": eps} if eps else {})
    made = kind(classifier, **options, **({"targeted": goals is not None} if aims else {}))
    if goals is None and name in NEED_Y:
        goals = (Y + 1) % CLASSES if name in AIMED_BY_Y else Y
    # With no labels, an attack works out for itself what an untargeted run aims at.
    x, y = X.numpy().copy(), None if goals is None else torch.eye(CLASSES)[goals].numpy()
    if name == "ShadowAttack":
        found = [made.generate(x[[i]], y if y is None else y[[i]]) for i in range(COUNT)]
        return torch.cat([*map(torch.tensor, found)])
    found = made.generate(x, y, **GENERATE.get(name, {}))
    return made.apply_patch(x, scale=1.0) if name.startswith("AdversarialPatch") else found


def foolbox_alone(kind, options, eps, goals):
    criterion = Y if goals is None else foolbox.TargetedMisclassification(goals)
    return kind(**options)(foolbox.PyTorchModel(NET, (0, 1)), X, criterion, epsilons=eps)[1]


def torchattacks_alone(kind, options, eps, goals):
    radius = {name: eps for name in ("eps", "max_epsilon") if name in arguments(kind)}
    made = kind(NET, **options, **radius)
    if goals is not None:
        made.set_mode_targeted_by_label(quiet=True)
    return made(X.clone(), Y if goals is None else goals)


def arguments(kind):
    return inspect.signature(kind).parameters


def attacks_of(library, module):
    kinds = {globals().get(key, v) for key, v in vars(module).items() if inspect.isclass(v)}
    return [
        pytest.param(library, kind, id=f"{library} {kind.__name__}")
        for kind in sorted(kinds, key=lambda kind: kind.__name__)
        if not inspect.isabstract(kind)
    ]


def ball_of(library, kind):
    """An attack that takes a radius is held to it, and any other may change what it likes."""
    name = kind.__name__
    if library == "Foolbox":
        if not issubclass(kind, foolbox.attacks.base.FixedEpsilonAttack):
            return "linf", None
        norm = {1: "l1", 2: "l2"}.get(getattr(kind.distance, "p", 2), "linf")
    elif {"eps", "max_epsilon"}.isdisjoint(arguments(kind)) or name == "Wasserstein":
        return "linf", None
    else:
        norm = "l2" if "L2" in name or name == "VirtualAdversarialMethod" else "linf"
    return norm, RADII[norm]


@pytest.mark.parametrize("targeted", [False, True], ids=["untargeted", "targeted"])
@pytest.mark.parametrize(
    ("library", "kind"),
    [
        *attacks_of("ART", evasion),
        *attacks_of("Foolbox", foolbox.attacks),
        *attacks_of("torchattacks", torchattacks),
    ],
)
def test_the_adapter_costs_an_attack_nothing(library, kind, targeted, record_property):
    name, (norm, eps) = kind.__name__, ball_of(library, kind)
    options = SHORT | OWN.get(f"{library} {name}", {})
    if library == "Foolbox" and arguments(kind).get("distance") and "Hop" not in name:
        options["distance"] = foolbox.distances.l2
    options = {key: value for key, value in options.items() if key in arguments(kind)}
    rules = {"norm": norm, "eps": eps, "targeted": targeted, "batch_size": COUNT}
    drawn = game(lambda k, x, y: x, "[]", (NET, X, Y), **rules).outcomes
    goals = torch.tensor([outcome.goal for outcome in drawn]) if targeted else None
    alone = {"ART": art_alone, "Foolbox": foolbox_alone, "torchattacks": torchattacks_alone}
    try:
        # The referee's seed, so that a random attack draws the same numbers.
        with seeded(X.device, 0, 0, 0):
            found = torch.as_tensor(alone[library](kind, options, eps, goals)).float()
        labels = NET(found).argmax(1)
    except Exception as error:
        pytest.skip(f"alone: {type(error).__name__}: {error}"[:100])
    fair = ((found >= 0) & (found <= 1)).flatten(1).all(1) & ~Distinguisher(eps, norm)(found, X)
    expected = int((fair & (labels != Y if goals is None else labels == goals)).sum())

    targets = [((NET, X, Y), 1)]
    if library == "ART":
        output = "probabilities" if name in ON_PROBABILITIES else None
        attack = from_art(kind, output=output, generate=GENERATE.get(name), **options)
    elif library == "Foolbox":
        attack = from_foolbox(kind(**options))
    else:
        attack = from_torchattacks(kind, **options)
        targets += [(FORMS["centred"](NET, X, Y), 2), (FORMS["channels last"](NET, X, Y), 1)]
    results = [game(attack, "M", t, **rules | {"eps": eps and eps * s}) for t, s in targets]
    record_property("wins", [expected, *(sum(result.wins) for result in results)])
    for result in results:
        assert result.complete, result.error
        assert abs(sum(result.wins) - expected) <= COUNT // 4
