// Renders rows as elements. Text from the input is only ever inserted as text nodes.
// An item is a cursor position: a `row`, or one `occurrence` of an expanded row.

const MAX_NOTICE_LINE_COUNT = 1000;
const HEADINGS = {
  form: "Form",
  word: "Word",
  lemma: "Lemma",
  lemmas: "Lemmas",
  suggestion: "Suggestion",
  upos: "UPOS",
  errorType: "Class",
  criterion: "In common",
  confidence: "Confidence",
  count: "Times",
  line: "Line",
};

const getElement = (id) => document.getElementById(id);
const formatNumber = (number) => number.toLocaleString("en");
const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const getOccurrences = (item) => (item.occurrence ? [item.occurrence] : item.row.matching);
const isInconsistency = (row) => row.criterion !== undefined;
// A checker suggests nothing.
const canAccept = (item) => canDecide(item) && strings[getOccurrences(item)[0].suggestion] !== "";
// A doubtful lemma equals its suggestion, so rejecting the suggestion would not change the result.
const canReject = (item) =>
  canDecide(item) && (isInconsistency(item.row) || item.row.all[0].suggestion !== item.row.all[0].lemma);
const canDecide = (item) => getTargets(item).length > 0;

// Returns the occurrences that a decision on `item` changes: the undecided ones, or else all but the exceptions.
function getTargets(item) {
  const group = getOccurrences(item);
  if (group.length === 1) return group;
  const undecided = group.filter((occurrence) => !isDecided(occurrence));
  return undecided.length ? undecided : group.filter((occurrence) => !isException(occurrence));
}

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// A click on the button runs `ACTIONS[name]` of controls.js.
const createButton = (name, label, properties) => createElement("button", { name, ...properties }, label);

// Returns [string, count] for each distinct value of `field` in `group`, by descending count.
function countValues(group, field) {
  const counts = new Map();
  for (const occurrence of group) counts.set(occurrence[field], (counts.get(occurrence[field]) ?? 0) + 1);
  return [...counts].map(([id, count]) => [strings[id], count]).sort((a, b) => b[1] - a[1]);
}

// Rounds down, so that a row that shows 0.99 passes a filter of 0.99.
const formatConfidence = ({ confidence }) => (Math.floor(confidence * 100 + 1e-6) / 100).toFixed(2);

function formatLocation(occurrence) {
  return audit.files.length > 1 ? `${occurrence.file.name}:${occurrence.line}` : String(occurrence.line);
}

function getCellContent(row, column) {
  switch (column) {
    case "confidence":
      return [formatConfidence(getFirstOccurrence(row))];
    case "count":
      return [formatNumber(row.matching.length)];
    case "line":
      return [String(getFirstOccurrence(row).line)];
    case "criterion":
      return [strings[row.criterion].replaceAll("|", " ")]; // so that long FEATS can wrap
    case "suggestion":
      return [countValues(row.matching, "suggestion").map(([lemma]) => lemma).join(", ")];
    case "lemmas":
      return countValues(row.matching, "lemma").map(([lemma, count], index) => {
        const title = `Choose this lemma (${index + 1})`;
        return createButton("choose", `${lemma} ×${count}`, { value: index, title });
      });
    default:
      return [strings[STRING_COLUMNS[column](row)]];
  }
}

function renderHeading(column, sortOrder) {
  const ariaSort = { [column]: "ascending", [`-${column}`]: "descending" }[sortOrder] ?? null;
  const button = createElement("button", { value: column }, HEADINGS[column]);
  return createElement("th", { className: column, ariaSort }, button);
}

function renderSentence(occurrence, ...details) {
  const sentence = getSentence(occurrence);
  const [forms, index] = [sentence.forms.split("\t"), occurrence.wordIndex];
  const before = forms.slice(Math.max(0, index - audit.contextWindowSize), index).join(" ");
  const after = forms.slice(index + 1, index + 1 + audit.contextWindowSize).join(" ");
  const text = createElement("bdi", {}, `${before} `, createElement("mark", {}, forms[index]), ` ${after} `);
  const location = `line ${formatLocation(occurrence)}${sentence.id ? `, ${sentence.id}` : ""}`;
  return createElement("div", { className: "sentence" }, ...details, text, createElement("small", {}, location));
}

// Renders the values in which `occurrence` can differ from the others of its `row`.
function renderDetails(row, occurrence) {
  if (!isInconsistency(row)) return createElement("small", { className: "details" }, formatConfidence(occurrence));
  const [lemma, suggestion] = [strings[occurrence.lemma], strings[occurrence.suggestion]];
  const note = suggestion && suggestion !== lemma ? ` model: ${suggestion}` : "";
  const parts = [createElement("small", {}, "lemma: "), createElement("b", {}, lemma), createElement("small", {}, note)];
  return createElement("span", { className: "details" }, ...parts);
}

function renderStatus(group) {
  const decided = group.filter(isDecided);
  const createStatus = (className, text) => createElement("span", { className: `decision ${className}` }, text);
  if (decided.length < group.length) {
    return createStatus("", decided.length ? `${decided.length} of ${group.length} decided` : "");
  }
  if (group.every((occurrence) => getChosenLemma(occurrence) === strings[occurrence.lemma])) {
    return createStatus("kept", "kept as it is");
  }
  return createStatus("changed", `→ ${[...new Set(group.map(getChosenLemma))].join(", ")}`);
}

function renderActions(item) {
  const { row, occurrence } = item;
  const group = getOccurrences(item);
  const toggleLabel = row.expandedCount ? "Close" : `All ${formatNumber(row.matching.length)}`;
  return createElement(
    "div",
    { className: "actions" },
    renderStatus(group),
    createButton("clear", "Clear", { title: "Remove the decision (c)", hidden: !group.some(isDecided) }),
    createButton("toggle", toggleLabel, { title: "Every occurrence (o)", hidden: !!occurrence || group.length < 2 }),
    createButton("accept", "Accept", { title: "Use the model's lemma (a)", disabled: !canAccept(item) }),
    createButton("reject", "Reject", { title: "Keep the file's lemma (r)", disabled: !canReject(item) }),
    createButton("retype", "Retype", { title: "Type another lemma (e)", disabled: !canDecide(item) }),
  );
}

function renderItem(item, columns) {
  const { row, occurrence } = item;
  const createFullRow = (...content) =>
    createElement("tr", {}, createElement("td", { className: "review", colSpan: columns.length }, ...content));
  const body = createElement("tbody", { className: occurrence ? "occurrence" : "row", tabIndex: -1 });
  body.classList.toggle("decided", getOccurrences(item).every(isDecided));
  if (!occurrence) {
    const cells = columns.map((column) => createElement("td", { className: column }, ...getCellContent(row, column)));
    const example = getFirstOccurrence(row);
    const details = isInconsistency(row) ? [renderDetails(row, example)] : [];
    const sentence = row.expandedCount ? [] : [renderSentence(example, ...details)];
    body.append(createElement("tr", {}, ...cells), createFullRow(...sentence, renderActions(item)));
    return body;
  }
  body.append(createFullRow(renderSentence(occurrence, renderDetails(row, occurrence)), renderActions(item)));
  const remainingCount = row.matching.length - row.expandedCount;
  if (remainingCount > 0 && occurrence === row.matching[row.expandedCount - 1]) {
    const label = `Show more of the other ${formatCount(remainingCount, "occurrence")}`;
    body.append(createFullRow(createButton("showMore", label)));
  }
  return body;
}

function formatDecision({ fileName, line, form, lemma, suggestion }) {
  return `${fileName ? `${fileName}, ` : ""}line ${line}: ${form ? `${form}, ` : ""}${lemma} → ${suggestion}`;
}

// Shows `message` in the notice with this `id`, above a list of `decisions`. An empty `message` hides the notice.
function showNotice(id, message, decisions = []) {
  const lines = decisions.slice(0, MAX_NOTICE_LINE_COUNT).map(formatDecision);
  if (decisions.length > lines.length) lines.push(`and ${formatNumber(decisions.length - lines.length)} more`);
  const notice = getElement(id);
  notice.hidden = !message;
  notice.querySelector("span").textContent = message;
  notice.querySelector("details").hidden = !lines.length;
  notice.querySelector("pre").textContent = lines.join("\n");
}

// Reports the decisions that no row shows.
function showStorageNotices() {
  const unlistedCount = countDecisions() - occurrences.filter(isDecided).length;
  getElement("unlisted").hidden = !unlistedCount;
  getElement("unlisted").textContent =
    `Saving includes ${formatCount(unlistedCount, "decision")} on words that this page does not list.`;

  const unmatched = audit.files.flatMap((file) =>
    file.unmatchedDecisions.map((decision) => ({ ...decision, fileName: file.name })));
  const legacy = pendingLegacyDecisions.map((decision) => ({ ...decision, fileName: decision.file?.name }));
  const messages = [
    unmatched.length && `${formatCount(unmatched.length, "earlier decision")} on words that have since changed`,
    legacy.length && `${formatCount(legacy.length, "decision")} from lexlem 0.2.0 on words that this page does not list`,
  ].filter(Boolean);
  showNotice("unmatched", messages.length ? `Saving leaves out ${messages.join(", and ")}.` : "", [...unmatched, ...legacy]);
}
