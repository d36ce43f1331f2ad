"use strict";

const PNG_DPI = 300, CSS_DPI = 96;

function sortTable(heading) {
  const isNumeric = heading.classList.contains("number");
  const previousOrder = heading.getAttribute("aria-sort");
  const isDescending = previousOrder ? previousOrder === "ascending" : isNumeric;
  for (const cell of heading.parentNode.cells) cell.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
  const body = heading.closest("table").tBodies[0];
  const compareCells = (a, b) =>
    isNumeric ? a.dataset.sortKey - b.dataset.sortKey : a.textContent.localeCompare(b.textContent, "zh");
  const rows = [...body.rows].sort((firstRow, secondRow) => {
    const [a, b] = [firstRow, secondRow].map((row) => row.cells[heading.cellIndex]);
    // Cells with too few posts sort last in either direction.
    const dimmedOrder = a.classList.contains("dimmed") - b.classList.contains("dimmed");
    return dimmedOrder || (isDescending ? -1 : 1) * compareCells(a, b);
  });
  body.append(...rows);
}

async function downloadPng(figure) {
  const image = new Image();
  image.src = figure.querySelector("a.svg").href;
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = (image.width * PNG_DPI) / CSS_DPI;
  canvas.height = (image.height * PNG_DPI) / CSS_DPI;
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  const link = document.createElement("a");
  link.href = canvas.toDataURL("image/png");
  link.download = figure.dataset.name + ".png";
  link.click();
}

const tooltip = document.getElementById("tooltip");

function showTooltip(event) {
  const text = event.target.closest("[data-tooltip]")?.dataset.tooltip;
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  const maxLeft = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
  tooltip.style.left = Math.max(8, Math.min(event.clientX + 14, maxLeft)) + "px";
  tooltip.style.top = Math.max(8, event.clientY - tooltip.offsetHeight - 14) + "px";
}

const overflowObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const isOverflowing = target.scrollWidth > target.clientWidth;
    // Deferred, because a layout change inside the callback is reported as an error.
    requestAnimationFrame(() => target.parentNode.classList.toggle("overflowing", isOverflowing));
  }
});

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortTable(heading));
}
for (const button of document.querySelectorAll("button.rasterize")) {
  button.addEventListener("click", () => downloadPng(button.closest("figure")));
}
for (const container of document.querySelectorAll(".scroll")) overflowObserver.observe(container);
addEventListener("pointermove", showTooltip);
addEventListener("pointerdown", showTooltip);
addEventListener("scroll", () => (tooltip.hidden = true));
