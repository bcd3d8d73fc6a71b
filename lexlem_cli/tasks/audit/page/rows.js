// The audit's two lists, and their filtering and sorting.
// Every string is stored as its index in `strings`. The occurrences are in order of file and line.

const audit = JSON.parse(document.getElementById("data").textContent);
const { strings } = audit;
for (const [index, file] of audit.files.entries()) file.index = index;

const occurrences = audit.occurrences.map(
  ([sentenceIndex, wordIndex, line, confidence, form, lemma, suggestion, upos, errorType], index) => {
    const file = audit.files[audit.sentences[sentenceIndex][0]];
    return { index, file, sentenceIndex, wordIndex, line, confidence, form, lemma, suggestion, upos, errorType };
  },
);

function getSentence(occurrence) {
  const [, id, forms] = audit.sentences[occurrence.sentenceIndex];
  return { id, forms };
}

// Returns the index of the first item of the sorted `values` for which `isBefore` is false.
function bisect(values, isBefore) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(values[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Returns the occurrence at `line` of `file`, or undefined if the page does not list that word.
function findOccurrence(file, line) {
  const occurrence = occurrences[bisect(occurrences, (other) => (other.file.index - file.index || other.line - line) < 0)];
  return occurrence?.file === file && occurrence.line === line ? occurrence : undefined;
}

// `matching` is the part of `all` that passes the filters, and `expandedCount` is how many of those are shown
// under the row. A row of suspects starts with its highest confidence. Only an inconsistency has a `criterion`.
function createRow(indices, word, criterion) {
  const all = indices.map((index) => occurrences[index]);
  return { all, matching: all, word: word ?? all[0].form, criterion, expandedCount: 0 };
}

const getFirstOccurrence = (row) => row.matching[0];

// Returns a row's index into `strings`, by column.
const STRING_COLUMNS = {
  form: (row) => row.word,
  word: (row) => row.word,
  lemma: (row) => getFirstOccurrence(row).lemma,
  lemmas: (row) => row.matching.at(-1).lemma,
  suggestion: (row) => getFirstOccurrence(row).suggestion,
  upos: (row) => getFirstOccurrence(row).upos,
  errorType: (row) => getFirstOccurrence(row).errorType,
  criterion: (row) => row.criterion,
};
// Returns a row's integer sort key, by column.
const NUMBER_COLUMNS = {
  confidence: (row) => Math.round(getFirstOccurrence(row).confidence * 1e4),
  count: (row) => row.matching.length,
  line: (row) => getFirstOccurrence(row).index,
};

const LISTS = {
  suspects: {
    rows: audit.suspects.map((indices) => createRow(indices)),
    columns: ["form", "lemma", "suggestion", "upos", "errorType", "confidence", "count", "line"],
    defaultSortOrder: "-confidence",
    emptyMessage: "No lemma is suspect at this threshold.",
  },
  inconsistencies: {
    rows: audit.inconsistencies.map(([word, criterion, indices]) => createRow(indices, word, criterion)),
    columns: ["word", "lemmas", "suggestion", "upos", "criterion", "count", "line"],
    defaultSortOrder: "-count",
    emptyMessage: "No word is lemmatized in several ways.",
  },
};
for (const list of Object.values(LISTS)) {
  const isListed = new Uint8Array(occurrences.length);
  for (const row of list.rows) for (const occurrence of row.all) isListed[occurrence.index] = 1;
  list.occurrences = occurrences.filter((occurrence) => isListed[occurrence.index]);
}

const foldCase = (text) => text.normalize().toLowerCase();
const foldedStrings = strings.map(foldCase);

// Returns, for each of `strings`, whether it matches `pattern`, in which * is a wildcard.
function matchStrings(pattern) {
  const [prefix, ...infixes] = foldCase(pattern).split("*");
  const suffix = infixes.pop();
  return foldedStrings.map((string) => {
    if (suffix === undefined) return string === prefix;
    if (!string.startsWith(prefix) || !string.endsWith(suffix)) return false;
    let offset = prefix.length;
    for (const infix of infixes) {
      offset = string.indexOf(infix, offset);
      if (offset < 0) return false;
      offset += infix.length;
    }
    return offset <= string.length - suffix.length;
  });
}

// Returns the rows that pass every filter, and sets their `matching`.
// `minConfidence` applies to each occurrence, as --threshold does.
function filterRows(list, { word, upos, errorType, minConfidence, hasStatus }) {
  const isMatch = word && matchStrings(word);
  const hasWord = ({ form, lemma, suggestion }) => isMatch[form] || isMatch[lemma] || isMatch[suggestion];
  const isConfident = (occurrence) => occurrence.confidence >= minConfidence;
  return list.rows.filter((row) => {
    if (upos && strings[row.all[0].upos] !== upos) return false;
    if (errorType && strings[row.all[0].errorType] !== errorType) return false;
    if (word && !isMatch[row.word] && !row.all.some(hasWord)) return false;
    row.matching = !minConfidence || row.all.every(isConfident) ? row.all : row.all.filter(isConfident);
    return row.matching.length > 0 && hasStatus(row);
  });
}

function createCollator() {
  try {
    return new Intl.Collator([audit.language, "en"]);
  } catch {
    return new Intl.Collator("en"); // The model names no language, or its code is not a valid language tag.
  }
}
const collator = createCollator();
const ranksByColumn = {};

// Returns each string's rank in the alphabetical order of the model's language, for the strings of `column`.
// Collation is slow, so it runs once for each column, when that is first sorted.
function computeStringRanks(column) {
  const ranks = new Uint32Array(strings.length);
  const field = { word: "form", lemmas: "lemma" }[column] ?? column;
  for (const occurrence of occurrences) ranks[occurrence[field] ?? 0] = 1;
  for (const row of LISTS.inconsistencies.rows) ranks[row.word] = ranks[row.criterion] = 1;
  // `strings` is nearly in order already, which saves most comparisons.
  const ids = [...ranks.keys()].filter((id) => ranks[id]);
  ids.sort((a, b) => collator.compare(strings[a], strings[b])).forEach((id, rank) => (ranks[id] = rank));
  return ranks;
}

// `sortOrder` is a column name, prefixed with a minus sign for descending order. The sort is stable.
function sortRows(rows, sortOrder) {
  const sign = sortOrder.startsWith("-") ? -1 : 1;
  const column = sortOrder.replace("-", "");
  const ranks = STRING_COLUMNS[column] && (ranksByColumn[column] ??= computeStringRanks(column));
  const getKey = NUMBER_COLUMNS[column] ?? ((row) => ranks[STRING_COLUMNS[column](row)]);
  // A row's key and index are packed into one number, because a typed array sorts several times faster.
  const size = rows.length;
  const packed = new Float64Array(size).map((_, index) => sign * getKey(rows[index]) * size + index).sort();
  return rows.map((_, index) => rows[packed[index] - Math.floor(packed[index] / size) * size]);
}
