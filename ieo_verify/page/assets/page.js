// Shows the verdicts that html_evidence.py wrote into the page. It decides nothing itself.
// Users' text reaches the document only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const { universes, pool } = JSON.parse(byId("data").textContent);
const VERDICTS = { p: "proved", r: "refuted", u: "unknown" };
const RELATIONS = { pp: "equivalent", pr: "below", rp: "above", rr: "incomparable" };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

for (const universe of universes) {
  universe.oracles.forEach((oracle, position) => Object.assign(oracle, { universe, position }));
  universe.byKey = new Map(universe.oracles.map((oracle) => [oracle.key, oracle]));
  universe.byName = new Map(universe.oracles.map((oracle) => [oracle.name, oracle]));
  universe.stored = Object.keys(universe.evidence)
    .map((key) => key.split(",").map((position) => universe.oracles[position]));
}
// The bundled libraries come first in the data, and the survey last.
const byPreference = [...universes.slice(1, -1), universes[0], universes.at(-1)];
const oracles = universes.flatMap((universe) => universe.oracles);
const buttons = new Map(
  [...document.querySelectorAll(".oracle")].map((button) => {
    const universe = universes[button.closest(".diagram").dataset.universe];
    return [button, universe.byName.get(button.dataset.name)];
  }),
);
let chosen = [null, null];

// ---- Looking verdicts up

const unpooled = (at) => (typeof pool[at] === "string" ? pool[at] : pool[at].map(unpooled));
const letter = (low, high) => low.universe.verdicts[low.position][high.position];
const stored = (low, high) => low.universe.evidence[`${low.position},${high.position}`];
const relation = (a, b) => RELATIONS[letter(a, b) + letter(b, a)] ?? "unknown";

// The two oracles as one spec has them, a user's by preference; null if no spec has both.
function together(a, b) {
  // Evidence for two oracles of one diagram is kept with that diagram's own spec.
  if (a.universe === b.universe) return [a, b];
  const clicked = byPreference.filter((u) => u === a.universe || u === b.universe);
  const universe = clicked.find((u) => u.byKey.has(a.key) && u.byKey.has(b.key));
  return universe ? [universe.byKey.get(a.key), universe.byKey.get(b.key)] : null;
}

// The shortest chain of stored proofs from low up to high.
function chain(low, high) {
  const steps = low.universe.stored.filter((pair) => letter(...pair) === "p");
  const paths = new Map([[low, []]]);
  for (const [from, path] of paths) {
    for (const step of steps) {
      if (step[0] === from && !paths.has(step[1])) paths.set(step[1], [...path, step]);
    }
  }
  return paths.get(high);
}

// The nearest stored refutation of a pair that low ⊑ high would imply.
function separation(low, high) {
  const between = (a, b) => a.universe.oracles.filter((c) => letter(a, c) + letter(c, b) === "pp").length;
  const distance = ([less, more]) => between(less, low) + between(high, more) + (less !== low) + (more !== high);
  return low.universe.stored
    .filter(([less, more]) => letter(less, low) === "p" && letter(high, more) === "p" && letter(less, more) === "r")
    .map((pair) => ({ pair, distance: distance(pair) }))
    .sort((a, b) => a.distance - b.distance)[0]?.pair;
}

// ---- Showing them

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}
const code = (text) => element("code", "", text);
const paragraph = (...children) => element("p", "", ...children);
const heading = (tag, low, high, verdict) =>
  element(tag, "", element("span", "", `${low} ⊑ ${high}`), element("span", `badge ${verdict}`, verdict));

function worldsTable(sections) {
  const bodies = sections.map(([title, rows], position) => {
    const titles = (position ? [title] : [title, "world 1", "world 2"]).map((t) => element("th", "", t));
    titles[0].colSpan = position ? 3 : 1;
    const lines = rows.map(([name, ...values]) =>
      element("tr", values[0] === values[1] ? "" : "differs", element("th", "", name),
        ...values.map((value) => element("td", "", value))));
    return element("tbody", "", element("tr", "heading", ...titles), ...lines);
  });
  return element("table", "worlds", ...bodies);
}

function linesBlock(lines) {
  return element("div", "lines", ...lines.map((text) => {
    const line = element("div", "", text.trimStart());
    line.style.setProperty("--indent", `${text.length - text.trimStart().length}ch`);
    return line;
  }));
}

// The stored evidence of a pair. Each part that is about another pair than `shown` says which.
function evidence(pair, shown) {
  return unpooled(stored(...pair)).flatMap(([low, high, verdict, sections, lines, scope]) => [
    ...(low === shown[0].name && high === shown[1].name ? [] : [heading("h4", low, high, verdict)]),
    ...(sections.length ? [worldsTable(sections)] : []),
    ...(lines.length ? [linesBlock(lines)] : []),
    element("p", "small scope", `Scope: ${scope}.`),
  ]);
}

function explanation(low, high) {
  const pair = [low, high];
  const verdict = letter(low, high);
  if (low === high) return [paragraph("Every oracle dominates itself.")];
  const direct = stored(low, high) === undefined ? [] : evidence(pair, pair);
  if (direct.length) return direct;
  const steps = verdict === "p" && chain(low, high);
  if (steps && steps.length > 1) {
    const path = [low, ...steps.map((step) => step[1])].map((oracle) => oracle.name).join(" ⊑ ");
    return [paragraph("By transitivity: ", code(path), "."), ...steps.flatMap((step) => evidence(step, pair))];
  }
  const apart = verdict === "r" && separation(low, high);
  if (apart && (apart[0] !== low || apart[1] !== high)) {
    const facts = [[apart[0], low], [high, apart[1]]].filter(([a, b]) => a !== b);
    const proved = facts.map(([a, b]) => `${a.name} ⊑ ${b.name}`);
    const since = proved.length > 1 ? [code(proved[0]), " and ", code(proved[1]), " are"] : [code(proved[0]), " is"];
    return [paragraph(...since, " proved, so this refutation applies:"), ...evidence(apart, pair)];
  }
  const state = verdict === "u" ? "Neither a proof nor a counterexample was found." : "This follows from other pairs.";
  return [paragraph(state, " ", code("ieo compare"), " says more about these two.")];
}

function verdictBlock(low, high) {
  const title = heading("h3", low.name, high.name, VERDICTS[letter(low, high)]);
  return element("section", "verdict", title, ...explanation(low, high));
}

function sentence(a, b) {
  const [first, second] = [code(a.name), code(b.name)];
  const found = relation(a, b);
  if (found === "below" || found === "above") return [first, ` is strictly ${found} `, second];
  if (found === "unknown") return ["The order of ", first, " and ", second, " is unknown"];
  return [first, " and ", second, ` are ${found}`];
}

function definition(oracle) {
  if (!oracle.definition) return [];
  return [element("p", "definition", code(`${oracle.name} = ${oracle.definition}`), oracle.comment)];
}

// The answer line, and what stands under it.
function view() {
  const [a, b] = chosen;
  const definitions = [...new Set(chosen)].filter(Boolean).flatMap(definition);
  if (!a && !b) return [["Choose two oracles"], []];
  if (!a || !b) return [["Compare ", code((a ?? b).name), " with…"], definitions];
  const pair = together(a, b);
  if (!pair) {
    const why = `${a.name} is from ${a.universe.title} and ${b.name} is from ${b.universe.title}, ` +
      "and neither has the other's oracle. To compare them, name both in one file.";
    return [["These are from different specs"], [...definitions, paragraph(why)]];
  }
  const [low, high] = pair;
  const blocks = low === high ? [verdictBlock(low, low)] : [verdictBlock(low, high), verdictBlock(high, low)];
  const source = element("p", "small", `Decided with the declarations of ${low.universe.title}.`);
  return [sentence(low, high), [...definitions, ...blocks, source]];
}

function paint(button, oracle) {
  const first = chosen[0] ?? chosen[1];
  const pair = first && together(oracle, first);
  const state = !first ? "" : pair ? relation(...pair) : "apart";
  const pressed = chosen.some((each) => each?.key === oracle.key);
  button.classList.remove(...Object.values(RELATIONS), "unknown", "apart");
  if (state) button.classList.add(state);
  button.setAttribute("aria-pressed", pressed);
  const notes = [...button.querySelectorAll(".note")].map((note) => note.textContent);
  const against = pair && oracle.key !== first.key ? [`against ${first.name}: ${state}`] : [];
  button.setAttribute("aria-label", [oracle.name, ...notes, ...against].join(", "));
}

function fold(folded) {
  byId("inspector").classList.toggle("folded", folded);
  byId("fold").textContent = folded ? "Show" : "Hide";
  byId("fold").setAttribute("aria-expanded", !folded);
}

function choose(first, second) {
  chosen = [first, second];
  const [answer, details] = view();
  byId("answer").replaceChildren(...answer);
  byId("details").replaceChildren(...details);
  byId("first").value = oracles.indexOf(first);
  byId("second").value = oracles.indexOf(second);
  byId("clear").hidden = byId("legend").hidden = !first && !second;
  byId("reference").textContent = (first ?? second)?.name ?? "";
  byId("panel").scrollTop = 0;
  buttons.forEach((oracle, button) => paint(button, oracle));
}

// ---- Input

function press(button) {
  const oracle = buttons.get(button);
  const waiting = chosen.filter(Boolean);
  if (waiting.length !== 1) choose(oracle, null);
  else if (waiting[0].key === oracle.key) choose(null, null);
  else choose(waiting[0], oracle);
  fold(!chosen[1]);
}

// The nearest button of the same diagram in a direction.
function neighbour(button, [dx, dy]) {
  const centre = (each) => {
    const box = each.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  };
  const [x, y] = centre(button);
  const ahead = [...button.closest(".diagram").querySelectorAll(".oracle")].flatMap((other) => {
    const [u, v] = centre(other);
    const along = (u - x) * dx + (v - y) * dy;
    const aside = Math.abs((u - x) * dy + (v - y) * dx);
    return along > 1 ? [{ other, cost: along + aside * (dx ? 4 : 0.5) }] : [];
  });
  return ahead.sort((a, b) => a.cost - b.cost)[0]?.other;
}

let lastFocused = null;
for (const [button, oracle] of buttons) {
  const tooltip = document.createElementNS(button.namespaceURI, "title");
  tooltip.textContent = [oracle.name, oracle.comment].filter(Boolean).join(": ");
  button.append(tooltip);
  button.addEventListener("click", () => press(button));
  button.addEventListener("focus", () => (lastFocused = button));
  button.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") press(button);
    else if (event.key in ARROWS) neighbour(button, ARROWS[event.key])?.focus();
    else return;
    event.preventDefault();
  });
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") {
    choose(null, null);
    fold(true);
  } else if (event.key.toLowerCase() === "e" && buttons.has(event.target)) {
    fold(false);
    byId("panel").focus();
  } else if (event.key.toLowerCase() === "e" && event.target === byId("panel")) {
    lastFocused?.focus();
  }
});

for (const select of [byId("first"), byId("second")]) {
  select.append(new Option("…", -1));
  for (const universe of byPreference) {
    const options = universe.oracles.map((oracle) => new Option(oracle.name, oracles.indexOf(oracle)));
    select.append(Object.assign(element("optgroup", "", ...options), { label: universe.title }));
  }
  select.addEventListener("change", () =>
    choose(oracles[byId("first").value] ?? null, oracles[byId("second").value] ?? null));
}

byId("clear").addEventListener("click", () => {
  choose(null, null);
  fold(true);
  lastFocused?.focus({ preventScroll: true });
});
byId("fold").addEventListener("click", () => fold(!byId("inspector").classList.contains("folded")));
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  fold(false);
  byId("first").focus();
});
byId("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  root.dataset.theme = dark ? "light" : "dark";
});

for (const piece of document.querySelectorAll(".piece")) {
  piece.scrollLeft = (piece.scrollWidth - piece.clientWidth) / 2;
}
choose(null, null);
fold(true);
