// Shows the verdicts that evidence.py wrote into the page. It decides nothing itself.
// Users' text reaches the document only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const { universes, attacks, fairness, headlines, pool } = JSON.parse(byId("data").textContent);
const VERDICTS = { p: "proved", r: "refuted", u: "unknown" };
const RELATIONS = { pp: "equivalent", pr: "below", rp: "above", rr: "incomparable" };
const SUGGESTIONS = 8;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

for (const universe of universes) {
  universe.oracles.forEach((oracle, position) => Object.assign(oracle, { universe, position }));
  universe.byKey = new Map(universe.oracles.map((oracle) => [oracle.key, oracle]));
  universe.byName = new Map(universe.oracles.map((oracle) => [oracle.name, oracle]));
  universe.stored = Object.keys(universe.evidence)
    .map((key) => key.split(",").map((position) => universe.oracles[position]));
}
const oracles = universes.flatMap((universe) => universe.oracles);
const unpooled = (at) => (typeof pool[at] === "string" ? pool[at] : pool[at].map(unpooled));

// A choice is an oracle or an attack. Its label, which is its own, stands in the lists and the address.
const choices = new Map();
function offer(choice, name, qualifier) {
  let label = choices.has(name) ? `${name} (${qualifier})` : name;
  while (choices.has(label)) label += "′";
  choices.set(label, Object.assign(choice, { label }));
  return choice;
}
// The bundled libraries come first in the data, and the survey last.
const ofKey = new Map();
for (const oracle of oracles.filter((each) => !ofKey.has(each.key) && ofKey.set(each.key))) {
  const { title } = oracle.universe;
  const group = universes.slice(1, -1).includes(oracle.universe) ? title : "Oracles";
  ofKey.set(oracle.key, offer({ oracle, group }, oracle.name, title));
}
const ofAttack = new Map(attacks.map(([attack, threatModel], position) => {
  const oracle = universes.at(-1).byName.get(threatModel);
  return [attack, offer({ oracle, attack, position, group: "Attacks" }, attack, "attack")];
}));

// What is chosen is a choice, with the universe of the diagram in which it was clicked, if it was.
const buttons = new Map(
  [...document.querySelectorAll(".oracle, .attack")].map((button) => {
    const { name, attack } = button.dataset;
    const from = universes[button.closest(".diagram").dataset.universe];
    return [button, { ...(attack ? ofAttack.get(attack) : ofKey.get(from.byName.get(name).key)), from }];
  }),
);
let chosen = [null, null];

// ---- Looking verdicts up

const wasAsked = (low, high) => low.universe.verdicts[low.position][high.position] in VERDICTS;
const letter = (low, high) => low.universe.verdicts[low.position][high.position].toLowerCase();
const stored = (low, high) => low.universe.evidence[`${low.position},${high.position}`];
const relation = (a, b) => RELATIONS[letter(a, b) + letter(b, a)] ?? "unknown";

// The oracles of two choices as one spec has them; null if no spec decides the pair.
function together(a, b) {
  const surveyed = a.attack || b.attack ? [universes.at(-1)] : [];
  const clicked = universes.filter((universe) => universe === a.from || universe === b.from);
  // A user's file may assume more than the libraries do, so its own diagram has the last word.
  const own = clicked.filter((universe) => universes.slice(1, -1).includes(universe));
  return [...own, ...surveyed, ...clicked, ...universes]
    .map((universe) => [a, b].map(({ oracle }) => universe.byKey.get(oracle.key)))
    .find(([low, high]) => low && high && wasAsked(low, high)) ?? null;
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
const prose = (text) => text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? code(piece) : piece));
// Puts the first name, the second name and the sizes in their places in a text.
const filled = (text, ...values) =>
  text.split(/([\x01-\x03])/).map((piece, i) => (i % 2 ? values[piece.charCodeAt(0) - 1] : piece));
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

// Lines that wrap under their own indent. Those in the columns of two worlds become rows.
function linesBlock(lines) {
  let columns = null;
  return element("div", "lines", ...lines.map((text) => {
    const header = /(world 1|base) {3,}(world 2|variant 0)$/d.exec(text);
    columns = header?.indices.slice(1).map(([start]) => start) ?? columns;
    const cells = columns?.every((start) => /^ {3}\S/.test(text.slice(start - 3))) &&
      [0, ...columns].map((start, i) => text.slice(start, columns[i]).trim());
    const line = cells
      ? element("div", "row", ...cells.map((cell) => element("span", "", cell)))
      : element("div", "", ...prose(text.trimStart()));
    line.style.setProperty("--indent", cells && !cells[0] ? 0 : text.length - text.trimStart().length);
    return line;
  }));
}

function assumptionsBlock(assumptions) {
  const entries = assumptions.flatMap(([place, text]) => [element("dt", "", place), element("dd", "", code(text))]);
  return element("details", "assumptions", element("summary", "", "The assumptions"), element("dl", "", ...entries));
}

// One stored verdict. If it is about another pair than `shown`, it says which.
function evidence([low, high, verdict, sections, lines, [scope, , assumptions]], shown) {
  return [
    ...(low === shown[0].name && high === shown[1].name ? [] : [heading("h4", low, high, verdict)]),
    ...(sections.length ? [worldsTable(sections)] : []),
    ...(lines.length ? [linesBlock(lines)] : []),
    element("p", "small scope", `Scope: ${scope}.`),
    ...(assumptions.length ? [assumptionsBlock(assumptions)] : []),
  ];
}

// Why low ⊑ high has its verdict: some words, with code in backticks, and the stored verdicts.
function grounds(low, high) {
  const verdict = letter(low, high);
  const verdicts = (...pairs) => pairs.flatMap((pair) => unpooled(stored(...pair)));
  if (low === high) return ["Every oracle dominates itself.", []];
  const direct = stored(low, high) === undefined ? [] : verdicts([low, high]);
  if (direct.length) return ["", direct];
  const steps = verdict === "p" && chain(low, high);
  if (steps && steps.length > 1) {
    const path = [low, ...steps.map((step) => step[1])].map((oracle) => oracle.name).join(" ⊑ ");
    return [`By transitivity: \`${path}\`.`, verdicts(...steps)];
  }
  const apart = verdict === "r" && separation(low, high);
  if (apart && (apart[0] !== low || apart[1] !== high)) {
    const facts = [[apart[0], low], [high, apart[1]]].filter(([a, b]) => a !== b);
    const proved = facts.map(([a, b]) => `\`${a.name} ⊑ ${b.name}\``).join(" and ");
    const given = facts.flatMap((fact) => grounds(...fact)[1]);
    return [`${proved} ${facts.length > 1 ? "are" : "is"} proved, so this refutation applies:`, verdicts(apart), given];
  }
  const state = verdict === "u" ? "Neither a proof nor a counterexample was found." : "This follows from other pairs.";
  return [`${state} \`ieo compare\` says more about these two.`, []];
}

function verdictBlock(low, high) {
  const title = heading("h3", low.name, high.name, VERDICTS[letter(low, high)]);
  const [words, verdicts] = grounds(low, high);
  const parts = verdicts.flatMap((each) => evidence(each, [low, high]));
  return element("section", "verdict", title, ...(words ? [paragraph(...prose(words))] : []), ...parts);
}

// The headline of a pair, with the sizes that any of its grounds rests on.
function sentence(a, b, names = [a.name, b.name]) {
  const verdicts = [[a, b], [b, a]].flatMap((pair) => grounds(...pair).slice(1).flat());
  const sizes = [...new Set(verdicts.flatMap((verdict) => verdict.at(-1)[1]))].join(", ");
  return filled(headlines[letter(a, b) + letter(b, a)][sizes ? 1 : 0], ...names.map(code), sizes);
}

// What becomes of the pair at larger sizes, if that was looked into.
function larger(a, b) {
  const texts = [[a, b], [b, a]].map(([p, q]) => a.universe.larger[`${p.position},${q.position}`]);
  return texts.filter(Boolean).map((text) => element("p", "larger", text));
}

function definitions(picked) {
  const surveyed = picked.filter(({ attack }) => attack).map(({ attack, oracle }) =>
    element("p", "definition", element("strong", "", attack), " has the threat model ", code(oracle.name), "."));
  const parts = new Map(picked.flatMap(({ oracle }) => unpooled(oracle.parts)));
  const defined = [...parts].map(([text, comment]) => element("p", "definition", code(text), ...prose(comment)));
  return [...surveyed, ...defined];
}

function tableBlock([caption, header, rows, numbers, note]) {
  const cells = (tag, row) => element("tr", "", ...row.map((text, i) =>
    element(tag, i < header.length - numbers ? "" : "number", text)));
  const body = element("tbody", "", ...rows.map((row) => cells("td", row)));
  const table = element("table", "figures", element("thead", "", cells("th", header)), body);
  return [element("p", "caption", caption), element("div", "scroll", table), ...(note ? [element("p", "small", note)] : [])];
}

// What `ieo survey --compare` says: its answer, and the rest. Null if the page does not hold that.
function baseline(a, b) {
  const pair = [[a, b], [b, a]].find(([p, q]) => `${p.position},${q.position}` in fairness);
  if (!pair) return null;
  const named = (value) =>
    (Array.isArray(value) ? value.map(named) : filled(value, pair[0].attack, pair[1].attack).join(""));
  const [answer, tables, notes, flags] = named(unpooled(fairness[`${pair[0].position},${pair[1].position}`]));
  const flagged = [element("p", "caption", "Flags"), element("ul", "", ...flags.map((flag) => element("li", "", flag)))];
  const caution = element("p", "small", byId("caution").textContent);
  const rest = [...tables.flatMap(tableBlock), ...notes.map((note) => paragraph(note)), ...(flags.length ? flagged : [])];
  return [[answer.replace(/^the prover/, "The prover")], [element("div", "baseline", ...rest, caution)]];
}

// The answer line, and what stands under it.
function view() {
  const [a, b] = chosen;
  const name = ({ attack, oracle }) => (attack ? `${oracle.name} (${attack})` : oracle.name);
  const defined = definitions(chosen.filter(Boolean));
  if (!a && !b) return [["Choose two oracles"], []];
  if (!a || !b) return [["Compare ", code((a ?? b).attack ?? name(a ?? b)), " with…"], defined];
  const pair = together(a, b);
  if (!pair) {
    const why = `${name(a)} is from ${a.oracle.universe.title} and ${name(b)} is from ${b.oracle.universe.title}, ` +
      "and neither has the other's oracle. To compare them, name both in one file.";
    return [["These are from different specs"], [...defined, paragraph(why)]];
  }
  const [low, high] = pair;
  const blocks = low === high ? [] : [verdictBlock(low, high), verdictBlock(high, low)];
  const source = element("p", "small", `Decided with the declarations of ${low.universe.title}.`);
  const [answer, more] = baseline(a, b) ?? [sentence(low, high, chosen.map(name)), []];
  return [answer, [...larger(low, high), ...more, ...defined, ...blocks, source]];
}

function paint(button, choice) {
  const first = chosen[0] ?? chosen[1];
  const pair = first && together(choice, first);
  const state = !first ? "" : pair ? relation(...pair) : "apart";
  const isChosen = ({ label }) => chosen.some((each) => each?.label === label);
  button.classList.remove(...Object.values(RELATIONS), "unknown", "apart");
  if (choice.attack) button.classList.toggle("inside", isChosen(ofKey.get(choice.oracle.key)));
  else if (state) button.classList.add(state);
  button.setAttribute("aria-pressed", isChosen(choice));
  const score = [...button.querySelectorAll(".score")].map((note) => note.textContent);
  const against = pair && choice.label !== first.label ? [`against ${first.attack ?? first.oracle.name}: ${state}`] : [];
  button.setAttribute("aria-label", [choice.attack ?? choice.oracle.name, ...score, ...against].join(", "));
}

// How much of the panel a narrow screen shows: "folded", "brief" or "open".
function unfold(extent) {
  byId("inspector").className = extent;
  byId("fold").textContent = { folded: "Show", brief: "More", open: "Hide" }[extent];
  byId("fold").setAttribute("aria-expanded", extent === "open");
}

// ---- The lists and their search

const byLabel = new Intl.Collator("en", { numeric: true, sensitivity: "base" });
const listed = [...choices.values()].sort((a, b) => byLabel.compare(a.label, b.label));
const groups = new Set([...universes.slice(1, -1).map(({ title }) => title), "Oracles", "Attacks"]);

// Those with each word in their name or description. The closer the name, the earlier.
function matches(query) {
  const [text, words] = [query.trim(), query.toLowerCase().split(/\s+/)];
  const described = ({ label, attack, oracle }) =>
    [label, ...(attack ? [] : unpooled(oracle.parts).map(([, comment]) => comment))].join(" ").toLowerCase();
  const distance = ({ label }) => {
    const [ours, theirs] = [label.toLowerCase(), text.toLowerCase()];
    const found = [label === text, ours === theirs, ours.startsWith(theirs), ours.includes(theirs), true];
    return found.indexOf(true) + (label.includes(" & ") ? 0.5 : 0);
  };
  const found = listed.filter((choice) => words.every((word) => described(choice).includes(word)));
  return text ? found.sort((a, b) => distance(a) - distance(b)) : found;
}

function showLists() {
  const query = byId("search").value;
  const found = matches(query);
  ["first", "second"].forEach((id, side) => {
    const offered = new Set([...found, choices.get(chosen[side]?.label)]);
    const options = [...groups].map((label) => Object.assign(element("optgroup", "",
      ...listed.filter((each) => each.group === label && offered.has(each)).map((each) => new Option(each.label, each.label))), { label }));
    byId(id).replaceChildren(new Option("…", ""), ...options.filter((group) => group.children.length));
    byId(id).value = chosen[side]?.label ?? "";
  });
  const best = found.slice(0, SUGGESTIONS).map((choice) => {
    const button = element("button", "", choice.label);
    button.addEventListener("click", () => {
      byId("search").value = "";
      press(choice, "open");
      byId("search").focus({ preventScroll: true });
    });
    return button;
  });
  const rest = found.length - best.length;
  const note = found.length ? (rest ? `and ${rest} more in the lists` : "") : "Nothing matches.";
  byId("found").replaceChildren(...(query.trim() ? [...best, element("span", "small", note)] : []));
}

// ---- Choosing. The address holds the choice, so that a reload, Back and a link all bring it back.

function show(first, second) {
  chosen = [first, second];
  const [answer, details] = view();
  const picked = first ?? second;
  byId("answer").replaceChildren(...answer);
  byId("details").replaceChildren(...details);
  byId("clear").hidden = byId("legend").hidden = !picked;
  byId("reference").textContent = picked?.attack ?? picked?.oracle.name ?? "";
  byId("panel").scrollTop = 0;
  buttons.forEach((choice, button) => paint(button, choice));
  showLists();
}

// It names the spec only if the two labels alone would lead to another.
function addressOf(first, second) {
  const specOf = (...pair) => together(...pair.map((each) => each ?? first ?? second))?.[0].universe;
  const plain = [first, second].map((each) => each && choices.get(each.label));
  const spec = (first || second) && specOf(first, second) !== specOf(...plain) && specOf(first, second).title;
  const entries = Object.entries({ first: first?.label, second: second?.label, in: spec });
  return `#${new URLSearchParams(entries.filter(([, value]) => value))}`;
}

function choose(first, second, extent) {
  show(first, second);
  unfold(extent ?? (first && second ? "open" : first || second ? "brief" : "folded"));
  const address = addressOf(first, second);
  if (address !== (location.hash || "#")) history.pushState(null, "", new URL(address, location.href));
}

function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const from = universes.find(({ title }) => title === given.get("in"));
  const labels = [given.get("first"), given.get("second")];
  show(...labels.map((label) => (choices.has(label) ? { ...choices.get(label), from } : null)));
  const lost = labels.filter((label) => label && !choices.has(label));
  byId("details").prepend(...lost.map((label) => paragraph("The address names ", code(label), ", which is not on this page.")));
  unfold(chosen.every(Boolean) ? "open" : labels.some(Boolean) ? "brief" : "folded");
}

// ---- Input

function press(choice, extent) {
  const waiting = chosen.filter(Boolean);
  if (waiting.length !== 1) choose(choice, null, extent);
  else if (waiting[0].label === choice.label) choose(null, null, extent);
  else choose(waiting[0], choice, extent);
}

// The nearest button of the same diagram in a direction.
function neighbour(button, [dx, dy]) {
  const centre = (each) => {
    const box = each.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  };
  const [x, y] = centre(button);
  const ahead = [...button.closest(".diagram").querySelectorAll(".oracle, .attack")].flatMap((other) => {
    const [u, v] = centre(other);
    const along = (u - x) * dx + (v - y) * dy;
    const aside = Math.abs((u - x) * dy + (v - y) * dx);
    return along > 1 ? [{ other, cost: along + aside * (dx ? 4 : 0.5) }] : [];
  });
  return ahead.sort((a, b) => a.cost - b.cost)[0]?.other;
}

let lastFocused = null;
for (const [button, choice] of buttons) {
  const tooltip = document.createElementNS(button.namespaceURI, "title");
  const comments = unpooled(choice.oracle.parts).map(([, comment]) => comment.replaceAll("`", ""));
  tooltip.textContent = choice.attack ?? [choice.oracle.name, comments.join(" ").trim()].filter(Boolean).join(": ");
  button.append(tooltip);
  button.addEventListener("click", () => press(choice));
  button.addEventListener("focus", () => (lastFocused = button));
  button.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") press(choice);
    else if (event.key in ARROWS) neighbour(button, ARROWS[event.key])?.focus();
    else return;
    event.preventDefault();
  });
}

for (const link of document.querySelectorAll(".headlines a")) {
  const from = universes[link.closest("ul").dataset.universe];
  const pair = [link.dataset.first, link.dataset.second].map((name) => from.byName.get(name));
  link.replaceChildren(...sentence(...pair));
  link.after(...larger(...pair));
  link.href = addressOf(...pair.map(({ key }) => ({ ...ofKey.get(key), from })));
}

for (const text of document.querySelectorAll(".claim pre")) {
  text.replaceWith(linesBlock(text.textContent.split("\n")));
}

function focusOn(id) {
  unfold("open");
  byId(id).focus();
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.target === byId("search") && event.target.value) {
    if (event.key === "Enter") byId("found").querySelector("button")?.click();
  } else if (event.key === "Escape") {
    choose(null, null);
  } else if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    focusOn("search");
  } else if (event.key.toLowerCase() === "e" && buttons.has(event.target)) {
    focusOn("panel");
  } else if (event.key.toLowerCase() === "e" && event.target === byId("panel")) {
    lastFocused?.focus();
  }
});

byId("search").addEventListener("input", showLists);
["first", "second"].forEach((id, side) => byId(id).addEventListener("change", () =>
  choose(...chosen.with(side, choices.get(byId(id).value) ?? null), "open")));
byId("clear").addEventListener("click", () => {
  choose(null, null);
  lastFocused?.focus({ preventScroll: true });
});
byId("fold").addEventListener("click", () => unfold(byId("inspector").className === "open" ? "folded" : "open"));
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  focusOn("first");
});
// Going to a section must not take the comparison out of the address.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    if (!chosen.some(Boolean)) return;
    event.preventDefault();
    document.querySelector(link.hash).scrollIntoView();
  });
}

// A browser may refuse storage, and then the theme lasts as long as the page does.
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("ieo-theme", theme);
    return localStorage.getItem("ieo-theme");
  } catch {
    return theme;
  }
}
const root = document.documentElement;
if (storedTheme()) root.dataset.theme = storedTheme();
byId("theme").addEventListener("click", () => {
  const dark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  root.dataset.theme = storedTheme(dark ? "light" : "dark");
});

for (const piece of document.querySelectorAll(".piece")) {
  piece.scrollLeft = (piece.scrollWidth - piece.clientWidth) / 2;
}
addEventListener("hashchange", followAddress);
followAddress();
