
// The dialog that shows the words and posts of one subset. User text is only ever inserted as text nodes.
const dialog = document.getElementById("panel");
const groupSelect = document.getElementById("panel-group");
const panelSelect = document.getElementById("panel-choice");
const { labels, groups } = JSON.parse(dialog.dataset.panels);
const panelsByKey = new Map(
  groups.flatMap((group, groupIndex) => group.panels.map((panel) => [panel.key, { ...panel, groupIndex }])),
);

function createElement(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

function createLabel(labelIndex, suffix) {
  const [title, color] = labels[labelIndex];
  const element = createElement("span", title + suffix);
  element.className = "label";
  element.style.setProperty("--color", color);
  return element;
}

function activatePanelLink(element) {
  if (!panelsByKey.has(element.dataset.panel)) {
    delete element.dataset.panel;
  } else if (element instanceof HTMLElement) {
    // Chart regions are not focusable: there are hundreds, and the dialog's selects reach the same panels.
    const button = createElement("button", element.firstChild);
    button.type = "button";
    element.prepend(button);
  }
}

function createTerm([term, postCount]) {
  const element = createElement("span", term, createElement("small", postCount.toLocaleString("en")));
  element.dataset.panel = "term:" + term;
  activatePanelLink(element);
  return element;
}

function createQuote([text, source, labelIndex]) {
  const footer = createElement("footer", createLabel(labelIndex, source && " · " + source));
  return createElement("blockquote", createElement("p", text), footer);
}

function showPanel(key) {
  const panel = panelsByKey.get(key);
  const postCount = panel.label_counts.reduce((sum, count) => sum + count);
  const proportions = panel.label_counts.map((count, labelIndex) =>
    createLabel(labelIndex, ` ${Math.round((100 * count) / postCount)}%`),
  );
  groupSelect.selectedIndex = panel.groupIndex;
  panelSelect.replaceChildren(...groups[panel.groupIndex].panels.map(({ title, key }) => new Option(title, key)));
  panelSelect.value = key;
  document.getElementById("panel-title").textContent = panel.title;
  document
    .getElementById("panel-labels")
    .replaceChildren(createElement("span", "n = " + postCount.toLocaleString("en")), ...proportions);
  document.getElementById("panel-terms").replaceChildren(...panel.terms.map(createTerm));
  document.getElementById("panel-quotes").replaceChildren(...panel.quotes.map(createQuote));
  tooltip.hidden = true;
  if (!dialog.open) dialog.showModal();
  if (!dialog.contains(document.activeElement)) panelSelect.focus();
}

groupSelect.append(...groups.map(({ title }) => new Option(title)));
document.querySelectorAll("[data-panel]").forEach(activatePanelLink);
groupSelect.addEventListener("change", () => showPanel(groups[groupSelect.selectedIndex].panels[0].key));
panelSelect.addEventListener("change", () => showPanel(panelSelect.value));
document
  .getElementById("browse")
  ?.addEventListener("click", () => showPanel(panelSelect.value || groups[0].panels[0].key));
addEventListener("click", (event) => {
  const link = event.target.closest("[data-panel]");
  if (link) showPanel(link.dataset.panel);
});
