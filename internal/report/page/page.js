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

setUpTips();
