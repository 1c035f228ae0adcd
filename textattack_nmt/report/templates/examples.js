// Only one page of examples is in the document at a time. Text enters it as text nodes, never as markup.
// Offsets count code points, so strings are sliced as arrays.
const PAGE_SIZE = 10;
const getElement = (id) => document.getElementById(id);
const allRows = JSON.parse(getElement("data").textContent);
const { sourceLang, targetLang } = getElement("list").dataset;
let visibleRows = allRows;
let pageIndex = 0;

function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Splits `text` into plain segments and one for each of `spans`, which `createSegment` may rewrite and wrap.
function splitSegments(text, spans, createSegment) {
  const characters = Array.from(text);
  const segments = [];
  let cursor = 0;
  for (const [start, end, value] of spans) {
    segments.push({ text: characters.slice(cursor, start).join("") });
    segments.push(createSegment(characters.slice(start, end).join(""), value, start));
    cursor = end;
  }
  return [...segments, { text: characters.slice(cursor).join("") }];
}

const showRemoved = (text, edits) => splitSegments(text, edits, (old) => ({ text: old, tag: "del" }));
const showInserted = (text, edits) => splitSegments(text, edits, (_, replacement) => ({ text: replacement, tag: "ins" }));
const joinSegments = (segments) => segments.map(({ text }) => text).join("");

function showWeights(row) {
  const isWordEdit = ([start, end]) => row.weights.some((word) => word[0] === start && word[1] === end);
  if (!row.weights.length || !row.edits.every(isWordEdit)) return showRemoved(row.source, row.edits);
  const maximum = Math.max(...row.weights.map(([, , weight]) => weight));
  const isUniform = row.weights.every(([, , weight]) => weight === maximum);
  return splitSegments(row.source, row.weights, (text, weight, start) => ({
    text,
    tag: row.edits.some(([editStart]) => editStart === start) ? "del" : "span",
    properties: { className: "heat", title: `weight ${weight}`, style: `--weight:${isUniform ? 0.15 : weight / maximum}` },
  }));
}

// Returns the nodes of `segments`, with the characters inside `errorSpans` marked.
function renderSegments(segments, errorSpans) {
  let offset = 0;
  return segments.flatMap(({ text, tag, properties }) => {
    const runs = [];
    for (const character of text) {
      const isMarked = errorSpans.some(([start, end]) => start <= offset && offset < end);
      if (runs.at(-1)?.isMarked === isMarked) runs.at(-1).text += character;
      else runs.push({ text: character, isMarked });
      offset += 1;
    }
    const nodes = runs.map((run) => (run.isMarked ? createElement("mark", {}, run.text) : run.text));
    return tag ? [createElement(tag, properties, ...nodes)] : nodes;
  });
}

function createCard(row) {
  const lines = createElement("dl");
  const addLine = (name, lang, segments, errorSpans = []) => {
    const nodes = renderSegments(segments, errorSpans);
    lines.append(createElement("dt", {}, name), createElement("dd", { lang, dir: "auto" }, ...nodes));
  };
  const [sourceSpans, targetSpans] = ["source", "target"].map((side) => row.errors.map((error) => error[side]).filter(Boolean));
  const attacked = showInserted(row.source, row.edits);
  const isJudgedAsAttacked = row.intended === joinSegments(attacked);
  addLine("Source", sourceLang, showWeights(row), row.intended ? [] : sourceSpans);
  if (row.edits.length) addLine("Attacked source", sourceLang, attacked, isJudgedAsAttacked ? sourceSpans : []);
  if (row.changes) {
    addLine(row.isReplay ? "Old model" : "Translation", targetLang, showRemoved(row.before, row.changes));
    addLine(row.isReplay ? "New model" : "Under attack", targetLang, showInserted(row.before, row.changes), targetSpans);
  } else if (!row.isSkipped) {
    addLine("Translation", targetLang, [{ text: row.before }], targetSpans);
  }
  if (row.intended && !isJudgedAsAttacked) addLine("Judged against", sourceLang, [{ text: row.intended }], sourceSpans);
  if (row.reference) addLine("Reference", targetLang, [{ text: row.reference }]);
  if (row.targetEdits.length) addLine("Decoder input", targetLang, showInserted(row.reference ?? row.before, row.targetEdits));
  const errors = row.errors.map(({ type, message }) =>
    createElement("li", {}, createElement("strong", { className: `type ${type}` }, type), message));
  const bleu = row.bleu[0] !== null && `BLEU ${row.bleu[0].toFixed(1)} → ${row.bleu[1].toFixed(1)}`;
  const details = [row.file, row.unitId, `row ${row.line}`, row.label, bleu, row.isSkipped && "skipped", row.reason, row.unjudged].filter(Boolean).join(" · ");
  return createElement("article", {}, createElement("small", {}, details), createElement("ul", { className: "errors" }, ...errors), lines);
}

function showPage() {
  const first = pageIndex * PAGE_SIZE;
  const rows = visibleRows.slice(first, first + PAGE_SIZE);
  getElement("list").replaceChildren(...rows.map(createCard));
  getElement("count").textContent = rows.length ? `${first + 1}–${first + rows.length} of ${visibleRows.length}` : "No match";
  getElement("previous").disabled = pageIndex === 0;
  getElement("next").disabled = first + PAGE_SIZE >= visibleRows.length;
}

const foldText = (text) => text.normalize("NFC").toLowerCase();

function getSearchText(row) {
  row.searchText ??= foldText([
    row.file, row.unitId, row.label, row.reason, row.unjudged, row.source, row.reference, row.before, ...row.errors.map(({ message }) => message),
    joinSegments(showInserted(row.source, row.edits)), joinSegments(showInserted(row.before, row.changes ?? [])),
  ].join("\n"));
  return row.searchText;
}

function filterRows() {
  const query = foldText(getElement("search").value.trim());
  const type = getElement("type").value;
  visibleRows = allRows.filter((row) =>
    (!type || row.errors.some((error) => error.type === type)) && (!query || getSearchText(row).includes(query)));
  pageIndex = 0;
  showPage();
}

const errorsByType = Map.groupBy(allRows.flatMap((row) => row.errors), ({ type }) => type);
for (const [type, errors] of errorsByType) getElement("type").append(new Option(`${type} (${errors.length})`, type));
getElement("search").addEventListener("input", filterRows);
getElement("type").addEventListener("change", filterRows);
getElement("previous").addEventListener("click", () => { pageIndex -= 1; showPage(); });
getElement("next").addEventListener("click", () => { pageIndex += 1; showPage(); });
getElement("order").addEventListener("click", ({ target }) => {
  target.textContent = target.textContent === "Best first" ? "Worst first" : "Best first";
  allRows.reverse().sort((first, second) => first.isSkipped - second.isSkipped);
  filterRows();
});
showPage();
