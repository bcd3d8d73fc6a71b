// The decisions, and their persistence in localStorage.
// A decision's `suggestion` is the lemma that its word should have. Rejecting a suggestion chooses the existing lemma.
// `isException` marks a decision on one occurrence, which a decision on its whole row must not replace.

// Each file has one entry, by name, so that its decisions persist when the file or the list of files changes.
const STORAGE_PREFIX = "lexlem-decisions:";
const STORED_FIELDS = ["line", "form", "lemma", "upos", "suggestion", "sentenceId", "context", "isException"];
// Version 0.2.0 stored {"file index:line:lemma": new lemma} for the whole text. That entry is only read.
const LEGACY_KEY = `lexlem-audit-${audit.fingerprint}`;
const LEGACY_IMPORTED_KEY = `lexlem-imported-${audit.fingerprint}`;

for (const file of audit.files) {
  file.decisions = new Map(); // by line, including words that this page does not list
  file.unmatchedDecisions = []; // these stay stored, because a later version of the file may fit them
}
const unstoredFiles = new Set(); // the files whose latest decisions localStorage lacks
let hasUnsavedChanges = false;
let pendingLegacyDecisions = []; // those whose words this page does not list

const getDecision = (occurrence) => occurrence.file.decisions.get(occurrence.line);
const getChosenLemma = (occurrence) => getDecision(occurrence)?.suggestion;
const isDecided = (occurrence) => occurrence.file.decisions.has(occurrence.line);
const isException = (occurrence) => Boolean(getDecision(occurrence)?.isException);
const countDecisions = () => audit.files.reduce((sum, file) => sum + file.decisions.size, 0);
const canLoseDecisions = () => hasUnsavedChanges && unstoredFiles.size > 0;

function createDecision(occurrence, suggestion, isException = false) {
  const { file, line } = occurrence;
  const [form, lemma, upos] = [strings[occurrence.form], strings[occurrence.lemma], strings[occurrence.upos] || "_"];
  const [sentenceId, context] = [getSentence(occurrence).id, getContext(file, line)];
  return { line, form, lemma, upos, suggestion, sentenceId, context, isException };
}

function readStoredValue(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

// Returns whether `value` was stored. localStorage may be full or disabled.
function writeStoredValue(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

// Returns a Map of the entries of all files that were ever reviewed in this browser, by file name.
function readEntries() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(STORAGE_PREFIX));
    return new Map(keys.map((key) => [key.slice(STORAGE_PREFIX.length), readStoredValue(key)]));
  } catch {
    return new Map(); // localStorage is disabled. The first decision shows a warning.
  }
}

function storeDecisions(changedFiles) {
  for (const file of new Set([...unstoredFiles, ...changedFiles])) {
    // Arrays take half the space of objects, and localStorage holds only about 5 million characters.
    const decisions = [...file.decisions.values(), ...file.unmatchedDecisions]
      .map((decision) => STORED_FIELDS.map((field) => decision[field]));
    const entry = { fingerprint: file.fingerprint, time: Date.now(), decisions };
    unstoredFiles[writeStoredValue(STORAGE_PREFIX + file.name, entry) ? "delete" : "add"](file);
  }
}

// Sets the decisions of every file from localStorage. Returns the files whose own entries are out of date.
function restoreDecisions() {
  const entryByName = readEntries();
  const ownEntries = audit.files.map(({ name }) => entryByName.get(name));
  for (const { name } of audit.files) entryByName.delete(name);
  const otherEntries = Map.groupBy(entryByName.values(), (entry) => entry?.fingerprint);
  const parseEntry = (entry) =>
    entry.decisions.map((values) => Object.fromEntries(STORED_FIELDS.map((field, index) => [field, values[index]])));
  return audit.files.filter((file, index) => {
    const ownEntry = ownEntries[index] ?? { time: 0, decisions: [] };
    [file.decisions, file.unmatchedDecisions] = matchDecisions(file, parseEntry(ownEntry));
    // The same text may have been reviewed since under another name: a moved file, or a corrected copy.
    const newerEntries = (otherEntries.get(file.fingerprint) ?? []).filter(({ time }) => time > ownEntry.time);
    for (const entry of newerEntries.sort((a, b) => a.time - b.time)) {
      for (const [line, decision] of matchDecisions(file, parseEntry(entry))[0]) file.decisions.set(line, decision);
    }
    return file.decisions.size > 0 && ownEntry.fingerprint !== file.fingerprint;
  });
}

function markLegacyImported(legacyDecisions) {
  const imported = Object.fromEntries(legacyDecisions.map(({ key, suggestion }) => [key, suggestion]));
  writeStoredValue(LEGACY_IMPORTED_KEY, { ...readStoredValue(LEGACY_IMPORTED_KEY), ...imported });
}

// A 0.2.0 decision lacks its form, so it is imported by the first page that lists its word.
function importLegacyDecisions() {
  const importedBefore = readStoredValue(LEGACY_IMPORTED_KEY) ?? {};
  const [imported, changes] = [[], []];
  for (const [key, suggestion] of Object.entries(readStoredValue(LEGACY_KEY) ?? {})) {
    if (importedBefore[key] === suggestion) continue;
    const [, fileIndex, line, lemma] = key.match(/^(\d+):(\d+):(.*)$/s);
    const file = audit.files[fileIndex];
    const occurrence = file && findOccurrence(file, Number(line));
    const isListed = occurrence && strings[occurrence.lemma] === lemma;
    (isListed ? imported : pendingLegacyDecisions).push({ key, file, line, lemma, suggestion });
    if (isListed && !isDecided(occurrence)) changes.push([occurrence, createDecision(occurrence, suggestion)]);
  }
  if (changes.length) applyChanges(changes);
  if (imported.length && !unstoredFiles.size) markLegacyImported(imported);
}

function discardUnmatchedDecisions() {
  const changedFiles = audit.files.filter((file) => file.unmatchedDecisions.length);
  for (const file of changedFiles) file.unmatchedDecisions = [];
  storeDecisions(changedFiles);
  markLegacyImported(pendingLegacyDecisions);
  pendingLegacyDecisions = [];
}

// `changes` has [{file, line}, decision] pairs, where undefined clears the decision. Returns the inverse changes.
function applyChanges(changes) {
  const inverse = changes.map(([location]) => [location, getDecision(location)]);
  for (const [{ file, line }, decision] of changes) {
    if (decision) file.decisions.set(line, decision);
    else file.decisions.delete(line);
  }
  storeDecisions(changes.map(([{ file }]) => file));
  hasUnsavedChanges = true;
  return inverse;
}
