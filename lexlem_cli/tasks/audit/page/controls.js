// The actions, and the keyboard and mouse handlers that run them.

function changeItem(changes) {
  undoStack.push({ item: items[cursor], changes: applyChanges(changes) });
  renderPage();
}

// Gives the item's occurrences the lemmas that `getLemma` returns for them. Returns the next cursor index.
function decideItem(getLemma) {
  const { row, occurrence } = items[cursor];
  const targets = getTargets(items[cursor]);
  if (!targets.length) return cursor;
  changeItem(targets.map((target) => [target, createDecision(target, getLemma(target), Boolean(occurrence))]));
  return cursor + (occurrence ? 1 : items.filter((item) => item.row === row).length);
}

function openEditor(item) {
  const [occurrence] = getTargets(item);
  if (!occurrence) return;
  const value = getChosenLemma(occurrence) ?? (strings[occurrence.suggestion] || strings[occurrence.lemma]);
  const input = createElement("input", { value, ariaLabel: "Lemma", dir: "auto", spellcheck: false });
  const onsubmit = (event) => {
    event.preventDefault();
    const lemma = input.value.replace(/[\s\p{Cc}]+/gu, " ").trim().normalize();
    if (lemma) moveCursor(decideItem(() => lemma));
  };
  const editor = createElement("form", { className: "actions", onsubmit }, input, createElement("button", {}, "Set"));
  editor.append(createButton("cancel", "Cancel", { type: "button" }));
  renderPage(); // closes any other editor
  table.tBodies[cursor].querySelector(".actions").replaceWith(editor);
  input.focus();
  input.select();
}

function expandRow(row, expandedCount) {
  row.expandedCount = expandedCount;
  renderPage();
}

// An action may return the index to which the cursor moves if a key ran it.
const ACTIONS = {
  accept: (item) => (canAccept(item) ? decideItem((occurrence) => strings[occurrence.suggestion]) : cursor),
  reject: (item) => (canReject(item) ? decideItem((occurrence) => strings[occurrence.lemma]) : cursor),
  choose: ({ row }, index) => {
    const [lemma] = (isInconsistency(row) && countValues(row.matching, "lemma")[index]) || [];
    return lemma ? decideItem(() => lemma) : cursor;
  },
  retype: openEditor,
  cancel: renderPage,
  clear: (item) => changeItem(getOccurrences(item).map((occurrence) => [occurrence, undefined])),
  toggle: ({ row }) => {
    cursor = items.findIndex((item) => item.row === row);
    expandRow(row, row.expandedCount ? 0 : PAGE_SIZE);
    return cursor;
  },
  showMore: ({ row }) => expandRow(row, row.expandedCount * 2),
};

function undoLastChange() {
  if (!undoStack.length) return;
  const { item, changes } = undoStack.pop();
  applyChanges(changes);
  if (!item) {
    showNotice("loaded", "");
    return refreshView();
  }
  if (rows.includes(item.row)) showPage(Math.floor(rows.indexOf(item.row) / PAGE_SIZE));
  else renderPage();
  const index = items.findIndex(({ row, occurrence }) => row === item.row && occurrence === item.occurrence);
  if (index >= 0) moveCursor(index);
}

function saveDecisions() {
  if (!getElement("save").disabled) downloadDecisions();
  renderPage();
}

async function loadDecisions(file) {
  let result;
  try {
    result = readDecisions(new Uint8Array(await file.arrayBuffer()));
  } catch (error) {
    showNotice("loaded", `Nothing was loaded from ${file.name}: ${error.message}.`);
    return getElement("loaded").scrollIntoView({ block: "nearest" });
  }
  const { changes, unmatched, matchedCount, replacedCount, undecidedCount } = result;
  if (changes.length) undoStack.push({ changes: applyChanges(changes) });
  const messages = [
    `Loaded ${formatCount(matchedCount, "decision")} from ${file.name}.`,
    replacedCount && `This replaced ${formatCount(replacedCount, "different decision")}, which Undo restores.`,
    undecidedCount && `Skipped ${formatCount(undecidedCount, "record")} without a suggestion.`,
    unmatched.length && `Skipped ${formatCount(unmatched.length, "decision")} for which the text has no matching word.`,
  ];
  showNotice("loaded", messages.filter(Boolean).join(" "), unmatched);
  refreshView();
  getElement("loaded").scrollIntoView({ block: "nearest" });
}

function runKeyAction(name, value) {
  if (!items.length) return;
  // After scrolling, the first key press only shows the cursor, so that no unseen row is decided.
  if (name !== "cancel" && !isVisible(table.tBodies[cursor])) return moveCursorIntoView();
  const nextIndex = ACTIONS[name](items[cursor], value);
  if (nextIndex !== undefined) moveCursor(nextIndex);
}

const KEY_HANDLERS = {
  j: () => moveCursor(cursor + 1),
  k: () => moveCursor(cursor - 1),
  arrowdown: () => moveCursor(cursor + 1),
  arrowup: () => moveCursor(cursor - 1),
  pagedown: () => moveCursorByScreen(1),
  pageup: () => moveCursorByScreen(-1),
  home: () => moveCursor(0),
  end: () => moveCursor(Math.max(0, items.length - 1)),
  a: () => runKeyAction("accept"),
  r: () => runKeyAction("reject"),
  e: () => runKeyAction("retype"),
  c: () => runKeyAction("clear"),
  o: () => runKeyAction("toggle"),
  escape: () => runKeyAction("cancel"),
  u: undoLastChange,
  s: saveDecisions,
  l: () => getElement("load-input").click(),
  "/": () => fields.word.select(),
};
for (let digit = 1; digit <= 9; digit++) KEY_HANDLERS[digit] = () => runKeyAction("choose", digit - 1);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.toLowerCase();
  if (event.target.matches("input:not([type=radio]), select, pre") && key !== "escape") {
    if (key === "enter" && event.target.form === viewForm) moveCursor(cursor); // from a filter to the list
  } else if (KEY_HANDLERS[key]) {
    event.preventDefault();
    KEY_HANDLERS[key]();
  }
});

const getItemIndex = (element) => [...table.tBodies].indexOf(element.closest("tbody"));

// Returns whether `element` is a lemma button that acts, like its key, on the selected occurrence of its row.
// After an exception was decided with its own buttons, the lemma buttons decide the rest of the row.
function isForSelectedOccurrence(element) {
  const { row, occurrence } = items[cursor] ?? {};
  if (element.name !== "choose" || !occurrence || items[getItemIndex(element)].row !== row) return false;
  return !isDecided(occurrence) || !document.activeElement.matches(".actions button");
}

// Runs the action of `button` without advancing the cursor, and keeps the button's position in the viewport.
function runButtonAction(button) {
  const [index, { top }] = [getItemIndex(button), button.getBoundingClientRect()];
  ACTIONS[button.name](items[cursor], Number(button.value));
  const newButton = findButton(index, button);
  if (newButton) scrollBy(0, newButton.getBoundingClientRect().top - top);
}

table.addEventListener("focusin", ({ target }) => target.closest("tbody") && setCursor(getItemIndex(target)));
// Keeps the focus, and so the cursor, on the occurrence.
table.addEventListener("mousedown", (event) => isForSelectedOccurrence(event.target) && event.preventDefault());
table.addEventListener("click", ({ target, detail: clickCount }) => {
  const button = target.closest("button");
  if (target.closest("tbody")) {
    if (!isForSelectedOccurrence(target)) setCursor(getItemIndex(target));
    if (button?.name && clickCount < 2) runButtonAction(button);
  } else if (button) {
    const column = button.value;
    const startsDescending = ["confidence", "count"].includes(column);
    const [initialOrder, reversedOrder] = startsDescending ? [`-${column}`, column] : [column, `-${column}`];
    fields.sort.value = getSortOrder() === initialOrder ? reversedOrder : initialOrder;
    applyView();
    table.querySelector("[aria-sort] button").focus();
  }
});

function changePage(step) {
  showPage(getPageIndex() + step);
  moveCursor(0);
}

viewForm.addEventListener("input", () => applyView());
viewForm.addEventListener("submit", (event) => event.preventDefault());
getElement("previous").addEventListener("click", () => changePage(-1));
getElement("next").addEventListener("click", () => changePage(1));
getElement("undo").addEventListener("click", undoLastChange);
getElement("save").addEventListener("click", saveDecisions);
getElement("load").addEventListener("click", KEY_HANDLERS.l);
getElement("load-input").addEventListener("change", async ({ target }) => {
  await loadDecisions(target.files[0]);
  target.value = ""; // so that choosing the same file again fires the event
});
getElement("discard").addEventListener("click", () => {
  if (!confirm("Remove these decisions from the browser? This cannot be undone.")) return;
  discardUnmatchedDecisions();
  showStorageNotices();
});
addEventListener("hashchange", restoreView);
addEventListener("beforeunload", (event) => canLoseDecisions() && event.preventDefault());
// Another browser tab may have stored decisions, which this one must not overwrite.
for (const type of ["storage", "pageshow"]) {
  addEventListener(type, (event) => {
    if (unstoredFiles.size || !(event.persisted || event.key?.startsWith(STORAGE_PREFIX))) return;
    restoreDecisions();
    showStorageNotices();
    renderPage();
  });
}

const uposTags = [...new Set(occurrences.map((occurrence) => strings[occurrence.upos]))].filter(Boolean).sort();
fields.upos.append(...uposTags.map((tag) => createElement("option", { value: tag }, tag)));
fields.upos.disabled = !uposTags.length;
storeDecisions(restoreDecisions());
importLegacyDecisions();
restoreView();
