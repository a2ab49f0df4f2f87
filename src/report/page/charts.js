// The treemap and the flame graph. d3-hierarchy places the boxes, and each box is a button that zooms in.

const MAX_TILES = 200;
const MAX_INNER_TILES = 40;
const LETTER_WIDTH = 7;
const FRAME_HEIGHT = 19;

function hueOf(name) {
  let hash = 7;
  for (let index = 0; index < name.length; index++) hash = (hash * 31 + name.charCodeAt(index)) % 3593;
  return (hash * 47) % 360;
}

function placeBox(box, left, top, width, height) {
  Object.assign(box.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
  return box;
}

// Lays out the trail of zooms and an empty canvas. The canvas is one tab stop: arrow keys move among its boxes.
function startChart(container, trail, zoomOut) {
  const crumbs = trail.flatMap((name, depth) =>
    [depth ? " \u203a " : null, element("button", { type: "button", onclick: () => zoomOut(depth) }, name)]);
  const onkeydown = (event) => {
    const next = { ArrowRight: "nextSibling", ArrowDown: "nextSibling", ArrowLeft: "previousSibling", ArrowUp: "previousSibling" };
    if (event.key === "Escape" && trail.length > 1) zoomOut(trail.length - 2);
    else if (event.key in next) event.target[next[event.key]]?.focus();
    else return;
    event.preventDefault();
  };
  const canvas = element("div", { class: "canvas", role: "group", "aria-label": trail[0], onkeydown });
  container.replaceChildren(element("nav", { class: "crumbs", "aria-label": "Zoom" }, crumbs), canvas);
  return canvas;
}

function addTile(canvas, name, bytes, hue, zoomIn) {
  const label = `${name}, ${formatBytes(bytes)}`;
  const tabindex = canvas.firstChild ? -1 : 0;
  const tile = element("button", { type: "button", class: "tile", tabindex, title: label, "aria-label": label, onclick: zoomIn });
  tile.style.setProperty("--hue", hue);
  canvas.append(tile);
  return tile;
}

// The heaviest groups at one level of the rows' paths; the rest share one box, which has no rows.
function heaviestGroups(rows, level, limit) {
  const groups = [...groupBy(rows, (row) => row.path[level])]
    .map(([name, members]) => ({ name, rows: members, weight: members.reduce((sum, row) => sum + row.weight, 0) }))
    .filter((group) => group.weight > 0)
    .sort((left, right) => right.weight - left.weight);
  const rest = groups.splice(limit);
  if (rest.length) groups.push({ name: `${withCommas(rest.length)} more`, weight: rest.reduce((sum, group) => sum + group.weight, 0) });
  return groups;
}

function layOutTreemap(groups, width, height) {
  const root = d3.hierarchy({ children: groups }).sum((group) => group.weight ?? 0);
  return d3.treemap().size([width, height]).paddingInner(2).round(true)(root).children ?? [];
}

// `scope` is the start of a path, which all the rows share. Two levels are drawn, from the first that divides them.
function drawTreemap(container, title, rows, scope, setScope) {
  const canvas = startChart(container, [title, ...scope], (depth) => setScope(scope.slice(0, depth)));
  const levels = rows[0]?.path.length ?? 1;
  let level = Math.min(scope.length, levels - 1);
  while (level < levels - 2 && rows.every((row) => row.path[level] === rows[0].path[level])) level++;
  const groups = heaviestGroups(rows, level, MAX_TILES);
  for (const { data, x0, y0, x1, y1 } of layOutTreemap(groups, canvas.clientWidth, canvas.clientHeight)) {
    const zoomIn = () => data.rows && setScope(data.rows[0].path.slice(0, level + 1));
    const tile = placeBox(addTile(canvas, data.name, data.weight, hueOf(data.name), zoomIn), x0, y0, x1 - x0, y1 - y0);
    if (x1 - x0 < 30 || y1 - y0 < 16) continue;
    // Namespaces start alike, so a narrow box shows the end.
    const fits = tile.title.length * LETTER_WIDTH < x1 - x0;
    tile.append(fits ? tile.title : data.name.slice(data.name.lastIndexOf(".") + 1));
    if (!data.rows || level + 1 === levels || y1 - y0 < 40) continue;
    for (const inner of layOutTreemap(heaviestGroups(data.rows, level + 1, MAX_INNER_TILES), x1 - x0 - 6, y1 - y0 - 22)) {
      const [width, height] = [inner.x1 - inner.x0, inner.y1 - inner.y0];
      const title = `${inner.data.name}, ${formatBytes(inner.value)}`;
      const box = element("span", { class: "inner", title }, width > 34 && height > 14 ? inner.data.name : null);
      tile.append(placeBox(box, inner.x0 + 3, inner.y0 + 19, width, height));
    }
  }
}

// Each row's path is its stack, from the outermost frame. Callees hang below their callers.
function drawFlameGraph(container, title, rows, scope, setScope) {
  const canvas = startChart(container, [title, ...scope], (depth) => setScope(scope.slice(0, depth)));
  const top = { children: new Map(), weight: 0 };
  for (const row of rows) {
    let node = top;
    for (const name of row.path.slice(Math.max(scope.length - 1, 0))) {
      if (!node.children.has(name)) node.children.set(name, { name, children: new Map(), weight: 0 });
      node = node.children.get(name);
    }
    node.weight += row.weight;
  }
  const root = d3.hierarchy(top, (node) => node.children.values()).sum((node) => node.weight).sort((left, right) => right.value - left.value);
  for (const node of d3.partition().size([canvas.clientWidth, 1])(root).descendants().slice(1)) {
    if (node.x1 - node.x0 < 2) continue;
    const zoomIn = () => setScope([...scope.slice(0, -1), ...node.ancestors().reverse().slice(1).map((each) => each.data.name)]);
    const hue = node.children ? 10 + (hueOf(node.data.name) % 45) : 210;
    const tile = addTile(canvas, node.data.name, node.value, hue, zoomIn);
    placeBox(tile, node.x0, (node.depth - 1) * FRAME_HEIGHT, node.x1 - node.x0 - 1, FRAME_HEIGHT - 1);
    if (node.x1 - node.x0 > 30) tile.append(tile.title);
  }
}
