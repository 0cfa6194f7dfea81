"use strict";
// Draws each study's slider from the data that slider.py embeds. Text is only ever set as text.

const LEFT = 52, TOP = 8, WIDTH = 296, HEIGHT = 222;
const MISSING = 65535;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Packed values as shares of the view: 0 is its bottom and 1 its top.
function unpack(text) {
  const bytes = new DataView(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  return Array.from({ length: bytes.byteLength / 2 }, (_, i) => {
    const step = bytes.getUint16(2 * i, true);
    return step === MISSING ? null : (3 * step) / (MISSING - 1) - 1;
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

// Fills the key under a plot, and returns the place for each entry's value.
function key(svg, entries) {
  svg.nextElementSibling.replaceChildren();
  return entries.map(({ look, name }) => {
    const entry = svg.nextElementSibling.appendChild(document.createElement("span"));
    add(add(entry, "svg"), "path", { class: look, d: look === "dots" ? "M12 5h0" : "M0 5h24" });
    entry.append(name, " ");
    return entry;
  });
}

// Each plot is drawn once for a path, and returns what moves it to a stop.
function plotFits(svg, path) {
  const area = axes(svg, ticks(path.domain), ticks(path.view), path.names);
  const [x, y] = path.dots.map(unpack), means = unpack(path.means), refits = path.refits.map(unpack);
  add(area, "path", { class: "dots", d: x.map((share, i) => dot(share, y[i])).join("") });
  const faint = refits.map(() => add(area, "path", { class: "refits" }));
  add(area, "path", { class: "truth", d: line(unpack(path.truth)) });
  const mean = add(area, "path", { class: "mean" });
  const names = refits.length
    ? { dots: "One sample", refits: "Refits", mean: "Mean fit", truth: "Truth" }
    : { dots: "Data", mean: "Fit" };
  key(svg, Object.entries(names).map(([look, name]) => ({ look, name })));
  const points = means.length / path.settings.length;
  return (stop) => {
    const curve = (values) => line(values.slice(stop * points, (stop + 1) * points));
    faint.forEach((element, r) => element.setAttribute("d", curve(refits[r])));
    mean.setAttribute("d", curve(means));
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
  const area = axes(svg, across, ticks([0, top]), [path.parameter, "Error"]);
  for (const { look, values } of [...path.errors].reverse()) {
    add(area, "path", { class: look, d: line(values.map(share)) });
  }
  const moving = add(svg, "g", { transform: `translate(${LEFT} ${TOP})` });
  const marker = add(moving, "path", { class: "marker" }), spot = add(moving, "path", { class: "spot" });
  const readings = key(svg, path.errors).map((entry) => entry.appendChild(document.createElement("b")));
  return (stop) => {
    marker.setAttribute("d", `M${place(stop / last, 0)}V0`);
    spot.setAttribute("d", judged[stop] > top ? "" : dot(stop / last, share(judged[stop])));
    path.errors.forEach(({ values }, i) => {
      readings[i].textContent = values[stop] === null ? "none" : shown(values[stop], 3);
    });
  };
}

for (const section of document.querySelectorAll(".slider")) {
  const [data, menu, fits, errors, output, input] = ["script", "select", ".fits", ".errors", "output", "input"]
    .map((selector) => section.querySelector(selector));
  const paths = JSON.parse(data.textContent);
  menu.append(...paths.map((path) => new Option(path.label)));
  menu.hidden = paths.length === 1;
  menu.onchange = () => {
    const path = paths[menu.selectedIndex], judged = path.errors[0].values;
    const plots = [plotFits(fits, path), plotErrors(errors, path)];
    input.max = judged.length - 1;
    input.value = judged.indexOf(Math.min(...judged.filter((value) => value !== null)));
    input.oninput = () => {
      const stop = input.valueAsNumber, setting = `${path.parameter} = ${path.settings[stop]}`;
      plots.forEach((move) => move(stop));
      output.textContent = menu.hidden ? `${path.label}: ${setting}` : setting;
      input.setAttribute("aria-valuetext", setting);
    };
    input.oninput();
  };
  menu.onchange();
  section.hidden = false;
}
