"""The keys of each command's `--json`, which end its `--help`. docs/cli.md has a verdict's."""

_EVIDENCE = (
    "`evidence`: with --evidence, verdicts in the form of `forward` in `ieo compare --json`."
)

_KEYS = {
    "list": ("`oracles`: objects {name, definition, comment, file, line}.",),
    "compare": (
        "`low`, `high`, and their `relation`: below, above, equivalent, incomparable or unknown.",
        "`forward`, `backward`: the verdicts on whether HIGH gives LOW, and LOW gives HIGH.",
        "`sizes`, `larger`: the sizes that they rest on; for each larger one {set, relation, "
        "forward, backward, changed}.",
    ),
    "check": (
        "`status`: holds, fails or unknown.",
        "`checks`: {file, line, name, status, kind, reading, sizes, notes, pairs} for each claim "
        "or diagram. The pairs are verdicts, each with the one `expected`. Those of a diagram that "
        "are as expected have evidence only with --evidence.",
    ),
    "queries": (
        "`at_least`, `at_most`, and their verdicts `lower` and `upper`: each is null where there "
        "is none. If no number suffices, only `lower` is set. Over a sweep they bound the number "
        "that serves every value.",
    ),
    "hasse": (
        "`classes`: lists of equivalent names, in the order given.",
        "`edges`: covering pairs [low, high], by the first name of each class.",
        "`unknown`, `reasons`: each undecided pair of names [low, high], and its reason.",
        "`solver_calls`: how often z3 was asked.",
        _EVIDENCE,
    ),
    "place": (
        "`oracles`: an object for each placed oracle, with its `name` and the keys below.",
        "`equivalent`, `just_below`, `just_above`: the other oracles of its class, those that it "
        "covers, and those that cover it, with every name of each class.",
        "`incomparable`: the oracles with both directions refuted.",
        "`unknown`, `reasons`: each undecided pair [low, high] with this oracle, and its reason.",
        "`complete`: false if the deadline passed. The neighbours may then include oracles that "
        "lie further away.",
        "`sizes`, `larger`: the sizes that it rests on; for each larger one {set, changes, "
        "unsettled}, where a change is {other, relation, forward, backward}.",
        "`warnings`: objects {kind, message}. The kinds are stable; messages may be reworded.",
        _EVIDENCE,
    ),
    "recheck": (
        "`valid`, `standing` (valid, invalid or unchecked), `cvc5` (its version, or null), `runs`.",
        "A run: `file`, `constants`, `assumptions`, `consistent`, `notes`, `parts`, `checks`.",
        "A check: `name`, `line`, `reading`, `status`, `standing`, `parts`.",
        "A part: `subject`, `standing`, `by_solver`, `unchecked`, `flaw`, `every_size`.",
    ),
    "witness": (
        "`low`, `high`, `verdict`, `scope`, and the `kind`: reduction, separation or unknown.",
        "A reduction: `witness`; the counts of inputs `checked`, `ties`, `mismatches` and "
        "`roundings`; `calls_made`, `calls_promised`, `precision`, `stand_ins`, "
        "`broken_assumptions`; the first five cases, with their inputs, in `mismatched` and "
        "`rounded`.",
        "A separation: `realised`, `reason` and `saved`. If realised, `method`, and Low's `member` "
        "with its two `answers` at `query`. If not, `counterexample`.",
        "Unknown: `reason`, `hint`.",
    ),
    "play": (
        "`format` and `version`: ieo-game and 1. --save stores this object. Rates are fractions.",
        "`esr`, `benign_esr`: the expected success rate (Definition 14) of the attack, and of "
        "doing nothing.",
        "`score`: esr^2 - benign_esr^2 (Definition 15).",
        "`conditional_success`: the success rate on samples that the model classifies correctly; "
        "null if there are none.",
        "`zeta`, `stealth_cutoff`: how far D's rejection rate on the attack's last examples lies "
        "from that on clean samples; and log(n)/n, with n twice the samples.",
        "`max_queries`, `mean_queries`: rows evaluated for one sample. `queries_exact` is false if "
        "they are means over batches.",
        "`intervals`: at 95%. Wilson's for rates, Newcombe's paired one for `score` and `zeta`, "
        "the normal one for `mean_queries`.",
        "`endings`, `outcomes`: how many samples ended won, resisted, abstained, invalid, too-far "
        "or detected; and a record of each.",
        "`samples`, `planned_samples`, `complete`, `error`: how far the game got, and what "
        "stopped it.",
        "`warnings`: what stderr says about the set-up, and about a lost game.",
        "`violation`, `missing`: what the attack reached for. There are then no figures.",
    ),
    "audit": (
        "`needs`: the least threat models, as oracle expressions. Any one of them is enough.",
        "`conclusive`, `doubts`: whether that is settled, and if not, why.",
        "`claims`, `status`: the claim, and whether it holds, fails or is unknown.",
        "`output`, `max_queries`, `mean_queries`: the form of the model under the first of "
        "`needs`, and the rows evaluated there for one sample.",
        "`row`: the first of `needs` as a row of the paper's knowledge table: `model`, `data`, "
        "`train`, `defense`.",
        "`warnings`: what stderr says about the reference game, and crashes in the others.",
        "`trials`: for each game `threat_model`, `output`, `standing`, and `esr` and `loss` with "
        "`intervals`, or `violation` or `error`.",
    ),
    "survey": (
        "Rates are in per cent, as in the paper, and a missing value is null. Each key is a list.",
        "`attacks`: name, threat_model, knowledge (words by category), goal, metric, source.",
        "`results`: attack, dataset, defended, targeted, target, eps, esr, benign_esr, "
        "benign_source, borrowed, score, sources.",
        "`summaries`: attack, dataset, defended, targeted, targets, esr, esr_sd, score, score_sd, "
        "borrowed.",
        "`discrepancies`, `unchecked`: source, subject, quantity, printed, recomputed, truncated.",
        "`conflicts`: attack, message.",
        "`standings`, with --dataset: dataset, defended, targeted, unbeaten, "
        "more_knowledge_did_worse, same_knowledge_did_worse, undecided.",
        "--compare gives the keys of `ieo compare`, and `attacks`, `extra` and `undecided` (each "
        "by `first` and `second`, then by category), `shared` (target, and the results first and "
        "second) and `flags` (kind, message).",
        "A flag's kind is `norm` (different metrics), `eps` (one norm, and stated budgets that "
        "differ by more than 2%), `goal` (one attack is only targeted, the other only untargeted), "
        "`borrowed-benign` (a score uses another experiment's benign rate: * in tables), "
        "`missing-benign` (no benign rate, and so no score), `different-benign` (two benign rates "
        "for one target) or `conflict` (the paper says two things about an attack).",
    ),
    "report": ("`file`, and the `status` of the claims on the page.",),
}


def epilog(command: str) -> str:
    return "\n\n".join(["Keys of --json:", *_KEYS[command]])
