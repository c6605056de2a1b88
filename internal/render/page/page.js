"use strict";

// A chart's <title> is slow to appear and never does on a touch screen, so it becomes a tip.
function setUpTips() {
  const tip = document.createElement("div");
  tip.className = "tip";
  tip.setAttribute("role", "tooltip");
  tip.hidden = true;
  document.body.append(tip);

  for (const title of document.querySelectorAll("svg title")) {
    title.parentNode.dataset.tip = title.textContent;
    title.parentNode.setAttribute("aria-label", title.textContent);
    title.remove();
  }

  const margin = 8;
  function show(event) {
    const shape = event.target.closest("[data-tip]");
    tip.hidden = !shape;
    if (!shape) return;
    tip.textContent = shape.dataset.tip;
    tip.style.left = "0";
    const box = shape.getBoundingClientRect();
    const rightmost = document.documentElement.clientWidth - tip.offsetWidth - margin;
    const above = box.top - tip.offsetHeight - margin;
    tip.style.left = Math.max(margin, Math.min(event.clientX - tip.offsetWidth / 2, rightmost)) + "px";
    tip.style.top = (above < 0 ? box.bottom + margin : above) + "px";
  }
  document.addEventListener("pointermove", show);
  document.addEventListener("pointerdown", show);
  document.addEventListener("scroll", () => { tip.hidden = true; });
}

// Without scripts every panel shows. With them, one does.
function setUpSwitch(panels) {
  const sections = [...panels.children];
  if (sections.length < 2) return;
  const names = sections.map((section) => section.querySelector("h3").textContent);
  const mostButtons = 6;
  const bar = document.createElement("div");
  bar.className = "switch";

  function choose(chosen) {
    sections.forEach((section, i) => { section.hidden = i !== chosen; });
    bar.querySelectorAll("button").forEach((button, i) => button.setAttribute("aria-pressed", i === chosen));
  }
  if (sections.length <= mostButtons) {
    sections.forEach((section, i) => {
      const button = bar.appendChild(document.createElement("button"));
      button.textContent = names[i];
      if (section.dataset.tone) button.className = section.dataset.tone;
      button.addEventListener("click", () => choose(i));
    });
  } else {
    const signs = { good: "✓ ", warning: "! ", bad: "✕ " };
    const select = bar.appendChild(document.createElement("select"));
    select.setAttribute("aria-label", "Probe");
    sections.forEach((section, i) => select.add(new Option((signs[section.dataset.tone] ?? "") + names[i])));
    select.addEventListener("change", () => choose(select.selectedIndex));
  }
  // A name in an overview leads to its panel.
  for (const name of document.querySelectorAll("[data-panel]")) {
    const i = names.indexOf(name.textContent);
    if (i < 0) continue;
    const link = document.createElement("button");
    link.className = "link";
    link.append(...name.childNodes);
    name.append(link);
    name.parentNode.classList.add("linked");
    name.parentNode.addEventListener("click", () => {
      choose(i);
      const control = bar.querySelector("select, [aria-pressed=true]");
      control.selectedIndex = i;
      control.focus({ preventScroll: true });
      bar.scrollIntoView();
    });
  }
  panels.prepend(bar);
  choose(0);
}

const placeholder = (
  "This text stands in for the answer, which tokenlag never stores. Only the timing is real: " +
  "the words appear when the chunks of the measured call arrived. Both sides finish at the same moment, " +
  "yet one gives you something to read while the other keeps you waiting. " +
  "That is why the first token counts for more than the last."
).split(" ");

// The words to come take up their room unseen, so that the page does not jump.
function showWords(screen, count) {
  const unsent = document.createElement("span");
  unsent.className = "unsent";
  unsent.textContent = " " + placeholder.slice(count).join(" ");
  screen.replaceChildren(placeholder.slice(0, count).join(" "), unsent);
}

function setUpReplay(replay) {
  const steps = replay.dataset.steps.split(" ").map(Number);
  const end = Number(replay.dataset.end);
  const [button, clock, spinner, streamed] = ["button", ".clock", ".spinner", ".streamed"].map((name) => replay.querySelector(name));
  let frame;

  function draw(elapsed) {
    const over = elapsed >= end;
    const arrived = steps.filter((step) => over || step <= elapsed).length;
    showWords(streamed, Math.ceil(placeholder.length * arrived / steps.length));
    showWords(spinner, over ? placeholder.length : 0);
    spinner.classList.toggle("waiting", !over);
    clock.textContent = (Math.min(elapsed, end) / 1000).toFixed(2) + " s";
    return over;
  }
  button.addEventListener("click", () => {
    cancelAnimationFrame(frame);
    const start = performance.now();
    (function step() {
      if (!draw(performance.now() - start)) frame = requestAnimationFrame(step);
    })();
  });
  for (const part of replay.querySelectorAll("[hidden]")) part.hidden = false;
  draw(end);
}

setUpTips();
document.querySelectorAll(".panels").forEach(setUpSwitch);
document.querySelectorAll(".replay").forEach(setUpReplay);
