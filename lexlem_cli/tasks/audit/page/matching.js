// Finds the line that a decision applies to, in a file that may have changed since the decision was made.
// It uses the per-line checksums of checksums.py, so it also works for words that this page does not list.

const CHECKSUM_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const WORD_CHECKSUM_LENGTH = 3;
const SENTENCE_BOUNDARY = ".";
const WORD_MARKER = "*";
const MAX_DIFFERENT_FRACTION = 0.25; // of the words in two versions of one sentence
const MIN_APPROXIMATE_CONTEXT_LENGTH = 4; // Shorter sentences are too often similar by chance.
const MAX_APPROXIMATE_CANDIDATE_COUNT = 50; // Keeps the search fast for frequent words.

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});
const textEncoder = new TextEncoder();

function computeWordChecksum(form, lemma) {
  let crc = -1;
  for (const byte of textEncoder.encode(`${form}\t${lemma}`)) crc = CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8);
  return [0, 6, 12].map((shift) => CHECKSUM_ALPHABET[(~crc >>> shift) & 63]).join("");
}

const getWordChecksum = (file, line) =>
  file.wordChecksums.slice(line * WORD_CHECKSUM_LENGTH, (line + 1) * WORD_CHECKSUM_LENGTH);

// As in `lexlem apply`, a decision fits a word that has its old lemma or already has its new one.
const computeChecksums = ({ form, lemma, suggestion }) =>
  [...new Set([lemma, suggestion])].map((value) => computeWordChecksum(form, value));

// Returns the sentence around `line` with one character per word, such as "x4*Qa", where * is the word itself.
function getContext(file, line) {
  const size = audit.contextWindowSize;
  const before = file.formChecksums.slice(Math.max(0, line - size), line).split(SENTENCE_BOUNDARY).at(-1);
  const [after] = file.formChecksums.slice(line + 1, line + 1 + size).split(SENTENCE_BOUNDARY);
  return `${before}${WORD_MARKER}${after}`.replaceAll(" ", "");
}

// Returns the number of words that were replaced, added or removed between two contexts, ignoring their order.
function computeContextDistance(first, second) {
  const [firstSides, secondSides] = [first.split(WORD_MARKER), second.split(WORD_MARKER)];
  return firstSides.reduce((distance, side, index) => {
    const otherSide = secondSides[index];
    const added = [...side].reduce((rest, character) => rest.replace(character, ""), otherSide);
    return distance + added.length + Math.max(0, side.length - otherSide.length);
  }, 0);
}

// Returns {checksum: lines} for those of `checksums` that occur in `file`.
function indexLines(file, checksums) {
  const linesByChecksum = new Map(checksums.map((checksum) => [checksum, []]));
  const lineCount = checksums.length ? file.formChecksums.length : 0;
  for (let line = 1; line < lineCount; line++) linesByChecksum.get(getWordChecksum(file, line))?.push(line);
  return linesByChecksum;
}

// Returns the item of `values` with the lowest `getCost`, or undefined if no cost is finite.
function findMinimum(values, getCost) {
  let [best, bestCost] = [undefined, Infinity];
  for (const value of values) {
    const cost = getCost(value);
    if (cost < bestCost) [best, bestCost] = [value, cost];
  }
  return best;
}

// Splits `decisions` into a Map of those that fit `file`, by their current line, and an array of the others.
// A decision fits the same word in the same sentence, or else in a slightly edited sentence.
function matchDecisions(file, decisions) {
  const matched = new Map();
  let unmatched = decisions.map((decision) => ({ decision, checksums: computeChecksums(decision) }));
  const assignLines = (findLine) => {
    unmatched = unmatched.filter(({ decision, checksums }) => {
      const line = findLine(decision, checksums);
      if (line) matched.set(line, { ...decision, line, context: getContext(file, line) });
      return !line;
    });
  };

  // The output of `audit --jsonl` has no context, so only its line number is used.
  assignLines(({ line, context }, checksums) =>
    checksums.includes(getWordChecksum(file, line)) && (!context || context === getContext(file, line)) && line);

  const linesByChecksum = indexLines(file, unmatched.flatMap(({ checksums }) => checksums));
  const linesByContext = Map.groupBy([...linesByChecksum.values()].flat(), (line) =>
    getWordChecksum(file, line) + getContext(file, line));
  assignLines(({ line: oldLine, form, context }, checksums) => {
    // A row of a lemma list has no context that would rule out a checksum collision.
    const isSameWord = (line) => context !== WORD_MARKER || strings[findOccurrence(file, line)?.form] === form;
    const lines = checksums.flatMap((checksum) => linesByContext.get(checksum + context) ?? []);
    return findMinimum(lines, (line) => (!matched.has(line) && isSameWord(line) ? Math.abs(line - oldLine) : Infinity));
  });

  assignLines(({ line: oldLine, context }, checksums) => {
    if (!context) return undefined;
    const maxDistance = Math.max(1, context.length * MAX_DIFFERENT_FRACTION);
    const lines = checksums.flatMap((checksum) => {
      const allLines = linesByChecksum.get(checksum);
      const start = Math.max(0, bisect(allLines, (line) => line < oldLine) - MAX_APPROXIMATE_CANDIDATE_COUNT / 2);
      return allLines.slice(start, start + MAX_APPROXIMATE_CANDIDATE_COUNT);
    });
    return findMinimum(lines, (line) => {
      const newContext = getContext(file, line);
      const isShort = Math.max(context.length, newContext.length) < MIN_APPROXIMATE_CONTEXT_LENGTH;
      if (matched.has(line) || (isShort && line !== oldLine)) return Infinity;
      const distance = computeContextDistance(context, newContext);
      return distance <= maxDistance ? distance * file.formChecksums.length + Math.abs(line - oldLine) : Infinity;
    });
  });
  return [matched, unmatched.map(({ decision }) => decision)];
}
