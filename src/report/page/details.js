// The parts of the details pane: annotated source, escape paths, and bytes.

const SOURCE_REACH = 12;
const MAX_REMARKS = 20;

const placeOf = ({ file, line }) => (file ? `${file.split(/[\\/]/).pop()}:${line}` : "");

// Maps each file to its lines that have something to say, and those to the texts.
function remarksByLine(items, describe) {
  const byFile = groupBy(items.filter((item) => item.file), (item) => item.file);
  return (file) => {
    const byLine = groupBy(byFile.get(file) ?? [], (item) => item.line);
    return (line) => (byLine.get(line) ?? []).map(describe);
  };
}

// The page holds only the lines near some site, so the listing stops at the first one that it lacks.
function sourceListing(sources, { file, line }, remarks) {
  if (!file) return [element("p", { class: "dim" }, "There is no source position: the assembly has no usable PDB.")];
  const heading = element("h3", {}, `${file}:${line}`);
  const lines = sources.get(file);
  if (!lines) return [heading, element("p", { class: "dim" }, "The source file was not there when this report was made.")];
  let [first, last] = [line, line];
  while (first > line - SOURCE_REACH / 2 && first - 1 in lines) first--;
  while (last < line + SOURCE_REACH && last + 1 in lines) last++;
  const numbers = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  const indent = Math.min(...numbers.map((number) => (lines[number] ?? "").search(/\S/)).filter((column) => column >= 0));
  const remarksAt = remarks(file);
  const rows = numbers.flatMap((number) => [
    element("div", { class: number === line ? "current" : null },
      element("span", { class: "line" }, String(number)), (lines[number] ?? "").slice(indent)),
    ...remarksAt(number).slice(0, MAX_REMARKS).map((text) => element("div", { class: "remark" }, `\u25b2 ${text}`)),
  ]);
  return [heading, element("div", { class: "source", tabindex: 0 }, rows)];
}

function escapePath(sources, steps) {
  if (!steps?.length) return [];
  const items = steps.map((step) =>
    element("li", {}, `${step.step} `, element("span", { class: "dim" }, placeOf(step) || step.method),
      element("code", {}, sources.get(step.file)?.[step.line]?.trim())));
  return [element("h3", {}, "Escape path"), element("ol", {}, items)];
}

// One row for each word of a run; the middle of a long run is one row with a count.
function byteDrawing(runs) {
  const drawing = element("div", { class: "bytes" });
  const addWord = (run, word, offset, label) => {
    const cells = Array.from({ length: 8 }, (_, cell) => {
      const inside = word + cell >= run.offset && word + cell < run.offset + run.size;
      return element("span", { class: inside ? `byte ${run.use}` : "byte", title: inside ? `byte ${word + cell}` : null });
    });
    const tone = run.use === "padding" ? "hot" : run.use === "header" ? "dim" : "";
    drawing.append(element("span", { class: "offset" }, offset), ...cells, element("span", { class: `label ${tone}` }, label));
  };
  for (const run of runs) {
    const [first, last] = [run.offset, run.offset + run.size - 1].map((offset) => Math.floor(offset / 8) * 8);
    const between = (last - first) / 8 - 1;
    addWord(run, first, String(run.offset), `${run.label ?? "padding"} (${withCommas(run.size)})`);
    if (between > 0) addWord(run, first + 8, "", between > 1 ? `\u00d7 ${withCommas(between)}` : "");
    if (last > first) addWord(run, last, "", "");
  }
  return drawing;
}
