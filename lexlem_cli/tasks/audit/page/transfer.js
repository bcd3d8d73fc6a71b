// Saves decisions as the JSON lines that `lexlem apply` reads, and loads such files.

function downloadDecisions() {
  const lines = audit.files.flatMap((file) =>
    [...file.decisions.values()].sort((a, b) => a.line - b.line).map((decision) => {
      const { line, sentenceId, form, lemma, upos, suggestion, context, isException } = decision;
      const record = { file: file.name, line, sent_id: sentenceId, form, lemma, upos, suggestion, context };
      return `${JSON.stringify({ ...record, exception: isException })}\n`;
    }));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  link.download = "decisions.jsonl";
  link.click();
  hasUnsavedChanges = false;
}

// Windows PowerShell writes UTF-16, which has a byte-order mark or a zero byte in its first character.
function decodeText(bytes) {
  const [isLittleEndian, isBigEndian] = [bytes[0] === 0xff || bytes[1] === 0, bytes[0] === 0xfe || bytes[0] === 0];
  try {
    return new TextDecoder(isLittleEndian ? "utf-16le" : isBigEndian ? "utf-16be" : "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("it is not UTF-8 text");
  }
}

// Returns the objects in `text`, which may be JSON lines, indented objects, an array, or a pandas table by columns.
function parseRecords(text) {
  // Outside strings, put a comma between top-level values, and replace the NaN that Python writes for null.
  const json = text.replace(/"(?:[^"\\]|\\.)*"|NaN|(?<=[}\]])\s*(?=[{[])/g, (token) =>
    token.startsWith('"') ? token : token === "NaN" ? "null" : ",");
  let values;
  try {
    values = JSON.parse(`[${json.trim()}]`).flat();
  } catch {
    throw new Error("it is not valid JSON lines");
  }
  return values.flatMap((value) => {
    if (!(value?.line instanceof Object)) return [value];
    return Object.keys(value.line).map((index) =>
      Object.fromEntries(Object.entries(value).map(([key, column]) => [key, column?.[index]])));
  });
}

function parseDecision(record, index) {
  const missingKey = ["line", "form", "lemma", "suggestion"].find((key) => record?.[key] === undefined);
  if (missingKey) throw new Error(`record ${index + 1} has no "${missingKey}"`);
  const line = Number(record.line);
  if (!Number.isSafeInteger(line) || line < 1) throw new Error(`"line" of record ${index + 1} is not a line number`);
  const getText = (key) => String(record[key] ?? "");
  const [form, suggestion] = [getText("form"), getText("suggestion").trim()];
  // pandas converts a column of digits to numbers. The form shows whether that removed a zero.
  if (suggestion && typeof record.suggestion !== "string" && !form.match(/\d+(\.\d+)?/g)?.includes(suggestion)) {
    throw new Error(`"suggestion" of record ${index + 1} is not text (in pandas, read with dtype=False)`);
  }
  if (/[\t\n\r]/.test(suggestion)) throw new Error(`"suggestion" of record ${index + 1} has a tab or a line break`);
  return {
    fileName: getText("file"),
    line,
    form,
    lemma: getText("lemma"),
    upos: getText("upos") || "_",
    suggestion,
    sentenceId: getText("sent_id") || null,
    context: /^[\w-]*\*[\w-]*$/.test(getText("context")) ? record.context : "",
    isException: Boolean(record.exception),
  };
}

// Returns the number of trailing components that two paths share, or Infinity if the paths are equal.
function countSharedComponents(firstPath, secondPath) {
  const [first, second] = [firstPath, secondPath].map((path) =>
    path.normalize().split(/[\\/]/).filter((component) => component !== ".").reverse());
  const longer = first.length > second.length ? first : second;
  const count = longer.findIndex((_, index) => first[index] !== second[index]);
  return count < 0 ? Infinity : count;
}

// Returns a Map from each of `names` to the audited file with the most similar path, if it is the only such file
// and no other name is closer to it. The names may come from another directory or another machine.
function matchFileNames(names) {
  const fileByName = new Map(audit.files.map((file) => [file.name, file]));
  return new Map(names.map((name) => {
    if (fileByName.has(name)) return [name, fileByName.get(name)];
    const counts = audit.files.map((file) => countSharedComponents(name, file.name));
    const maxCount = Math.max(...counts);
    const [file, ...tiedFiles] = audit.files.filter((_, index) => counts[index] === maxCount);
    const hasCloserName = names.some((other) => countSharedComponents(other, file.name) > maxCount);
    return [name, tiedFiles.length || hasCloserName ? undefined : file];
  }));
}

// Returns the `changes` that merge the decisions in `bytes` into the current ones, the decisions that fit no word,
// and counts for the report. Throws an Error if `bytes` is not a file of decisions or findings.
function readDecisions(bytes) {
  const records = parseRecords(decodeText(bytes)).map(parseDecision);
  const decisionsByName = Map.groupBy(records.filter(({ suggestion }) => suggestion), ({ fileName }) => fileName);
  const fileByName = matchFileNames([...decisionsByName.keys()]);
  const result = { changes: [], unmatched: [], matchedCount: 0, replacedCount: 0 };
  for (const [name, decisions] of decisionsByName) {
    const file = fileByName.get(name);
    const [matched, unmatched] = file ? matchDecisions(file, decisions) : [new Map(), decisions];
    result.unmatched = result.unmatched.concat(unmatched);
    result.matchedCount += matched.size;
    for (const [line, decision] of matched) {
      const currentLemma = getChosenLemma({ file, line });
      if (currentLemma === decision.suggestion) continue;
      if (currentLemma !== undefined) result.replacedCount++;
      result.changes.push([{ file, line }, decision]);
    }
  }
  return { ...result, undecidedCount: records.filter(({ suggestion }) => !suggestion).length };
}
