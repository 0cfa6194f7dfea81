"use strict";
// Brings each study to life as soon as it has been read, while the rest of the page still loads.

function startStudy(article) {
  for (const button of article.querySelectorAll(".save")) button.onclick = () => save(button);
  markPart(article);
}

function save(button) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([button.nextElementSibling.textContent]));
  link.download = button.dataset.name.split("/").at(-1);
  link.click();
}

// Marks, in a study's bar, the last part whose heading is in or above the top third of the window.
function markPart(article) {
  const links = [...article.querySelectorAll(".parts a:not([hidden])")];
  const heading = (link) => document.getElementById(link.getAttribute("href").slice(1));
  const reached = (link) => heading(link).getBoundingClientRect().top < innerHeight / 3;
  const atEnd = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
  // A part that was asked for wins while it is in view at the top, or as near it as the page allows.
  const asked = links.find((link) => link.hash === location.hash);
  const shown = asked && heading(asked).getBoundingClientRect().top > 0 && (reached(asked) || atEnd);
  const current = shown ? asked : atEnd ? links.at(-1) : (links.findLast(reached) ?? links[0]);
  for (const link of links) link.setAttribute("aria-current", link === current ? "location" : "false");
}

for (const event of ["scroll", "hashchange"]) {
  addEventListener(event, () => {
    for (const article of document.querySelectorAll("article")) {
      const box = article.getBoundingClientRect();
      if (box.top < innerHeight && box.bottom > 0) markPart(article);
    }
  });
}

// Starts a study's slider, and moves its figures to their place. What is being read stays put.
function placePlates(plates) {
  const article = document.getElementById(plates.dataset.study);
  const read = [...document.querySelectorAll("article > div > *")].find((part) => {
    return part.getBoundingClientRect().bottom > 80; // below the bar
  });
  const before = read?.getBoundingClientRect().top, data = plates.querySelector("script");
  if (data) {
    startSlider(article.querySelector(".slider"), article.id, JSON.parse(data.textContent));
    article.querySelector(".where a[hidden]").hidden = false;
  }
  article.querySelector(".waiting")?.replaceWith(plates);
  if (read && scrollY > 0) scrollBy(0, read.getBoundingClientRect().top - before);
  for (const image of plates.querySelectorAll("img")) {
    image.tabIndex = 0;
    image.onclick = () => enlarge(image);
    image.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or the same key would press the first button of the viewer
      enlarge(image);
    };
  }
}

function enlarge(image) {
  const viewer = document.getElementById("viewer"), fit = viewer.querySelector(".fit");
  viewer.querySelector(".view").replaceChildren(image.cloneNode());
  const show = (fitted) => {
    viewer.classList.toggle("fitted", fitted);
    fit.textContent = fitted ? "Enlarge" : "Fit to screen";
  };
  fit.onclick = viewer.querySelector("img").onclick = () => show(!viewer.classList.contains("fitted"));
  show(false);
  viewer.showModal();
}
