// The view state and the cursor. Only one page of rows is rendered, so rendering time is constant.

const PAGE_SIZE = 50;
const viewForm = getElement("view");
const fields = viewForm.elements;
const table = document.querySelector("table");
const undoStack = []; // each entry has the inverse `changes`, and the `item` that was decided

let list; // the selected member of LISTS
let rows = []; // its rows that pass the filters, sorted
let items = []; // the items of the current page
let cursor = 0; // an index into `items`

const getPageIndex = () => Number(fields.page.value) || 0;
const getPageCount = () => Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
const getSortOrder = () =>
  list.columns.includes(fields.sort.value.replace("-", "")) ? fields.sort.value : list.defaultSortOrder;

// The view is the list, its filters, its sort order and the page. It is kept in the URL, for Back and reload.

function restoreView() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const { name } of fields) fields[name].value = parameters.get(name) ?? "";
  refreshView();
}

function refreshView() {
  showStorageNotices();
  // Decisions change which rows pass a status filter, so the old page index would skip rows.
  applyView(fields.status.value ? 0 : getPageIndex());
}

function formatRowCount(countedRows, field) {
  const occurrenceCount = countedRows.reduce((sum, row) => sum + row[field].length, 0);
  return `${formatCount(countedRows.length, "row")} with ${formatCount(occurrenceCount, "occurrence")}`;
}

function applyView(pageIndex = 0) {
  list = LISTS[fields.list.value];
  const hasConfidence = list === LISTS.suspects;
  const status = fields.status.value;
  const filteredRows = filterRows(list, {
    word: fields.word.value.trim(),
    upos: fields.upos.value,
    errorType: hasConfidence && fields.errorType.value,
    minConfidence: hasConfidence && Number(fields.minConfidence.value),
    hasStatus: (row) => !status || row.matching.every(isDecided) === (status === "decided"),
  });
  rows = sortRows(filteredRows, getSortOrder());
  const [total, matching] = [formatRowCount(list.rows, "all"), formatRowCount(rows, "matching")];
  getElement("row-count").textContent = matching === total ? total : `${matching}, out of ${total}`;
  getElement("empty").hidden = rows.length > 0;
  getElement("empty").textContent = list.rows.length
    ? "No row passes these filters. The word filter matches whole words; * matches any letters, as in *ing."
    : list.emptyMessage;
  getElement("headers").replaceChildren(...list.columns.map((column) => renderHeading(column, getSortOrder())));
  showPage(pageIndex);
}

function showPage(pageIndex) {
  fields.page.value = Math.max(0, Math.min(pageIndex, getPageCount() - 1));
  cursor = 0;
  renderPage();
  const parameters = [...new FormData(viewForm)].filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(parameters)}`);
}

function renderPage() {
  const pageIndex = getPageIndex();
  items = rows.slice(pageIndex * PAGE_SIZE, (pageIndex + 1) * PAGE_SIZE).flatMap((row) => [
    { row },
    ...row.matching.slice(0, row.expandedCount).map((occurrence) => ({ row, occurrence })),
  ]);
  const [focused, index] = [document.activeElement, Math.min(cursor, items.length - 1)];
  const hadFocus = focused?.closest("tbody");
  table.replaceChildren(table.tHead, ...items.map((item) => renderItem(item, list.columns)));
  setCursor(index);
  if (hadFocus) (findButton(cursor, focused) ?? table.tBodies[cursor])?.focus({ preventScroll: true });

  const [decidedCount, totalCount] = [list.occurrences.filter(isDecided).length, list.occurrences.length];
  Object.assign(document.querySelector("progress"), { max: totalCount || 1, value: decidedCount });
  getElement("progress").lastChild.textContent =
    `${formatNumber(decidedCount)} of ${formatCount(totalCount, "occurrence")} decided`;
  getElement("page").textContent = `Page ${formatNumber(pageIndex + 1)} of ${formatNumber(getPageCount())}`;
  getElement("previous").disabled = pageIndex === 0;
  getElement("next").disabled = pageIndex === getPageCount() - 1;
  getElement("undo").disabled = !undoStack.length;
  getElement("save").disabled = !countDecisions();
  getElement("warning").hidden = !canLoseDecisions();
}

// The cursor. It follows the keyboard focus.

// Returns the usable button of the item at `index` that has replaced `oldButton` in rendering.
function findButton(index, oldButton) {
  const buttons = table.tBodies[index]?.querySelectorAll("button[name]:enabled:not([hidden])") ?? [];
  return [...buttons].find(({ name, value }) => name === oldButton.name && value === oldButton.value);
}

// Returns the top and bottom of the viewport area that the table's header and the footer do not cover.
const getVisibleRange = () =>
  [table.tHead.getBoundingClientRect().bottom, document.querySelector("footer").getBoundingClientRect().top];

function isVisible(body) {
  const [[minY, maxY], { top, bottom }] = [getVisibleRange(), body.getBoundingClientRect()];
  return Math.min(bottom, maxY) - Math.max(top, minY) >= Math.min(bottom - top, maxY - minY) / 2;
}

// Moves the cursor to the first visible item, or scrolls to the cursor if no item is visible.
function moveCursorIntoView() {
  const index = [...table.tBodies].findIndex(isVisible);
  moveCursor(index < 0 ? cursor : index);
}

// Moves the cursor by the height of the viewport, down if `direction` is 1 and up if it is -1.
function moveCursorByScreen(direction) {
  if (!items.length) return;
  const [minY, maxY] = getVisibleRange();
  const getTop = (body) => body.getBoundingClientRect().top;
  const offset = direction * (maxY - minY);
  const index = Math.max(0, bisect(table.tBodies, (body) => getTop(body) <= getTop(table.tBodies[cursor]) + offset) - 1);
  scrollBy(0, offset);
  moveCursor(index === cursor ? cursor + direction : index);
}

function setCursor(index) {
  table.querySelector("[aria-current]")?.removeAttribute("aria-current");
  cursor = Math.max(0, index);
  table.tBodies[cursor]?.setAttribute("aria-current", "true");
}

// Focuses the item at `index`, or changes the page if `index` is out of range.
function moveCursor(index) {
  if (index >= items.length && getPageIndex() < getPageCount() - 1) {
    showPage(getPageIndex() + 1);
  } else if (index < 0 && getPageIndex() > 0) {
    showPage(getPageIndex() - 1);
    setCursor(items.length - 1);
  } else {
    setCursor(Math.min(index, items.length - 1));
  }
  table.tBodies[cursor]?.focus({ preventScroll: true });
  table.tBodies[cursor]?.scrollIntoView({ block: "nearest" });
}
