// Draws a study's slider from the data that slider.py embeds. Text is only ever set as text.

const LEFT = 52, TOP = 8, WIDTH = 296, HEIGHT = 222;
const STEPS = 2000, MISSING = -32768;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Packed values as shares of the view: 0 is its bottom and 1 its top. `packed` in slider.py.
async function unpack(text) {
  if (!text) return [];
  const zipped = new Blob([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))]);
  const stream = zipped.stream().pipeThrough(new DecompressionStream("deflate"));
  const changes = new Int16Array(await new Response(stream).arrayBuffer());
  const sums = new Int16Array(2); // the slope and the value, which wrap around as they did when packed
  return Array.from(changes, (change) => {
    sums[0] += change;
    sums[1] += sums[0];
    return sums[1] === MISSING ? null : sums[1] / STEPS;
  });
}

const place = (x, y) => `${(x * WIDTH).toFixed(1)} ${((1 - y) * HEIGHT).toFixed(1)}`;
const dot = (x, y) => (y === null ? "" : `M${place(x, y)}h0`);
const shown = (value, digits) => String(Number(value.toPrecision(digits))).replace("-", "−");

// Equally spaced values as a line, broken where one is missing.
function line(values) {
  const step = (y, i) => `${i && values[i - 1] !== null ? "L" : "M"}${place(i / (values.length - 1), y)}`;
  return values.map((y, i) => (y === null ? "" : step(y, i))).join("");
}

// About five round numbers, each as its share of the range and its label.
function ticks([low, high]) {
  const rough = (high - low) / 6, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => {
    const value = (first + i) * step;
    return [(value - low) / (high - low), shown(value, 12)];
  });
}

// Draws the axes, and returns the clipped area inside them.
function axes(svg, across, up, [xName, yName]) {
  svg.replaceChildren();
  const bottom = TOP + HEIGHT, middle = { "text-anchor": "middle" };
  let marks = `M${LEFT} ${TOP}V${bottom}h${WIDTH}`;
  for (const [share, label] of across) {
    marks += `M${LEFT + share * WIDTH} ${bottom}v4`;
    add(svg, "text", { x: LEFT + share * WIDTH, y: bottom + 16, ...middle }, label);
  }
  for (const [share, label] of up) {
    marks += `M${LEFT} ${bottom - share * HEIGHT}h-4`;
    add(svg, "text", { x: LEFT - 7, y: bottom - share * HEIGHT + 4, "text-anchor": "end" }, label);
  }
  add(svg, "path", { d: marks });
  add(svg, "text", { x: LEFT + WIDTH / 2, y: bottom + 33, ...middle }, xName);
  add(svg, "text", { transform: `translate(11 ${TOP + HEIGHT / 2}) rotate(-90)`, ...middle }, yName);
  return add(svg, "svg", { x: LEFT, y: TOP, width: WIDTH, height: HEIGHT });
}

// Fills the key under a plot, and returns its entries.
function key(svg, entries) {
  svg.nextElementSibling.replaceChildren();
  return entries.map(({ look, name }) => {
    const entry = svg.nextElementSibling.appendChild(document.createElement("span"));
    const sample = { dots: "M12 5h0", least: star(12, 5) }[look] ?? "M0 5h24";
    add(add(entry, "svg"), "path", { class: look, d: sample });
    entry.append(name, " ");
    return entry;
  });
}

const star = (x, y) => `M${x} ${y}m0 -6l1.6 4.2h4.4l-3.5 2.8l1.3 4.3l-3.8 -2.6l-3.8 2.6l1.3 -4.3l-3.5 -2.8h4.4z`;

// Each plot is drawn once for a path, and returns what moves it to a stop.
async function plotFits(svg, path) {
  const area = axes(svg, ticks(path.domain), ticks(path.view), path.names);
  const names = path.refits ? { dots: "One sample", refits: "Refits", mean: "Mean fit" } : { dots: "Data", mean: "Fit" };
  if (path.truth) names.truth = "Truth";
  key(svg, Object.entries(names).map(([look, name]) => ({ look, name })));
  const [x, y, truth, means, refits] = await Promise.all([...path.dots, path.truth, path.means, path.refits].map(unpack));
  const count = refits.length / means.length, points = means.length / path.settings.length;
  add(area, "path", { class: "dots", d: x.map((share, i) => dot(share, y[i])).join("") });
  const faint = Array.from({ length: count }, () => add(area, "path", { class: "refits" }));
  add(area, "path", { class: "truth", d: line(truth) });
  const mean = add(area, "path", { class: "mean" });
  const curve = (values, i) => line(values.slice(i * points, (i + 1) * points));
  return (stop) => {
    faint.forEach((element, r) => element.setAttribute("d", curve(refits, r * path.settings.length + stop)));
    mean.setAttribute("d", curve(means, stop));
  };
}

function plotErrors(svg, path) {
  const judged = path.errors[0].values, last = judged.length - 1;
  const sorted = judged.filter((value) => value !== null).sort((a, b) => a - b);
  // A few huge errors must not flatten the rest.
  const top = 1.08 * Math.min(sorted.at(-1), 3 * sorted[sorted.length >> 1]) || 1;
  const share = (value) => (value === null ? null : Math.min(value / top, 50));
  const labelled = new Set([0, 1, 2, 3, 4].map((i) => Math.round((i * last) / 4)));
  const across = [...labelled].map((stop) => [stop / last, path.settings[stop].slice(0, 10)]);
  const area = axes(svg, across, ticks([0, top]), [path.parameter, path.measure]);
  for (const { look, values } of [...path.errors].reverse()) {
    add(area, "path", { class: look, d: line(values.map(share)) });
  }
  const moving = add(svg, "g", { transform: `translate(${LEFT} ${TOP})` });
  const marker = add(moving, "path", { class: "marker" }), spot = add(moving, "path", { class: "spot" });
  const least = star((WIDTH * path.best) / last, HEIGHT * (1 - Math.min(share(judged[path.best]), 1)));
  add(moving, "path", { class: "least", d: least });
  const best = { look: "least", name: `${path.bestName}: ${path.parameter} = ${path.settings[path.best]}` };
  const entries = key(svg, [...path.errors, best]);
  const readings = entries.slice(0, -1).map((entry) => entry.appendChild(document.createElement("b")));
  entries.at(-1).className = "best";
  return (stop) => {
    marker.setAttribute("d", `M${place(stop / last, 0)}V0`);
    spot.setAttribute("d", judged[stop] > top ? "" : dot(stop / last, share(judged[stop])));
    path.errors.forEach(({ values }, i) => {
      readings[i].textContent = values[stop] === null ? "none" : reading(values[stop]);
    });
  };
}

// At most eight characters, which is the room that the key keeps.
function reading(value) {
  const plain = value === 0 || (Math.abs(value) >= 0.001 && Math.abs(value) < 1e6);
  return plain ? shown(value, 3) : value.toExponential(1).replace("+", "").replaceAll("-", "−");
}

// The menu and the handle are always set from one state, which the tab's history keeps. The
// browser's own memory of forms is turned off, since it would move them without redrawing.
function startSlider(section, study, paths) {
  const [menu, fits, errors, output, input] = ["select", ".fits", ".errors", "output", "input"]
    .map((selector) => section.querySelector(selector));
  let wanted, state;
  const remember = () => state && history.replaceState({ ...history.state, [study]: state }, "");

  async function open(path, stop = path.best) {
    wanted = path;
    menu.selectedIndex = paths.indexOf(path);
    section.ariaBusy = "true";
    // All but the fits is drawn at once, so that the section has its height before they are unpacked.
    const plots = [plotErrors(errors, path)];
    const unpacking = plotFits(fits, path);
    input.max = path.settings.length - 1;
    input.value = stop;
    input.oninput = () => {
      const stop = input.valueAsNumber, setting = `${path.parameter} = ${path.settings[stop]}`;
      plots.forEach((move) => move(stop));
      output.textContent = menu.hidden ? `${path.label}: ${setting}` : setting;
      input.setAttribute("aria-valuetext", setting);
      state = { label: path.label, stop };
    };
    input.oninput();
    const moveFits = await unpacking;
    if (wanted !== path) return;
    plots.push(moveFits);
    input.oninput();
    section.ariaBusy = "false";
  }

  menu.append(...paths.map((path) => new Option(path.label)));
  menu.hidden = paths.length === 1;
  menu.onchange = () => open(paths[menu.selectedIndex]).then(remember);
  input.onchange = remember;
  addEventListener("hashchange", remember);
  const kept = history.state?.[study], path = paths.find(({ label }) => label === kept?.label);
  section.hidden = false;
  if (path) open(path, kept.stop);
  else open(paths[0]);
}
