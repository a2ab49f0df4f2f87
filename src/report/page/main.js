// Ties a view's filters, chart, table and details together.

function searchTextOf(row, view) {
  row.searchText ??= [...view.columns.filter((column) => !column.numeric).map((column) => column.text?.(row) ?? column.value(row)), ...row.path]
    .join(" ").toLowerCase();
  return row.searchText;
}

function sortedRows(rows, column, descending) {
  const keys = rows.map((row) => column.value(row) ?? -1);
  const sign = descending ? -1 : 1;
  return rows.map((_, index) => index)
    .sort((left, right) => (keys[left] < keys[right] ? -sign : keys[left] > keys[right] ? sign : 0))
    .map((index) => rows[index]);
}

// A field with one value throughout gets no filter.
function filterMenus(view, onchange) {
  return view.filters.flatMap((field) => {
    const values = [...new Set(view.rows.map((row) => row[field]))].filter(Boolean).sort();
    const options = [element("option", { value: "" }, `Any ${field}`), ...values.map((value) => element("option", { value }, value))];
    return values.length > 1 ? [element("select", { name: field, "aria-label": field, onchange }, options)] : [];
  });
}

function showView(view) {
  let ordered = view.rows;
  let shown = [];
  let scope = [];

  const drawChart = () => view.chart?.(byId("chart"), view.chartTitle, shown, scope, (next) => {
    scope = next;
    refresh();
    byId("chart").querySelector(".tile")?.focus({ preventScroll: true });
  });
  const refresh = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = menus.filter((menu) => menu.value).map((menu) => [menu.name, menu.value]);
    shown = ordered.filter((row) =>
      scope.every((name, level) => row.path[level] === name) &&
      chosen.every(([field, value]) => row[field] === value) &&
      words.every((word) => searchTextOf(row, view).includes(word)));
    count.value = `${withCommas(shown.length)} of ${counted(view.rows.length, view.noun)}`;
    table.show(shown);
    drawChart();
  };
  const sortBy = (column, descending) => {
    ordered = sortedRows(view.rows, column, descending);
    refresh();
  };
  const showDetails = (row) => {
    const parts = row ? view.details(row) : [element("p", { class: "dim" }, `There is no ${view.noun} to show.`)];
    byId("details").replaceChildren(element("div", {}, ...parts));
  };

  const search = element("input", { type: "search", placeholder: "Search (press /)", "aria-label": "Search", oninput: refresh });
  const menus = filterMenus(view, refresh);
  const count = element("output");
  const table = new Table(byId("table"), view.columns, sortBy, showDetails);
  byId("filters").replaceChildren(search, ...menus, count);
  byId("filters").onsubmit = (event) => {
    event.preventDefault();
    table.grid.focus();
  };
  byId("chart").hidden = !view.chart;
  for (const button of byId("views").children) button.setAttribute("aria-pressed", button.textContent === view.name);
  window.onresize = () => {
    table.draw();
    drawChart();
  };
  refresh();
}

// A large report comes as slices of its JSON text, each deflated and in Base64.
async function joinSlices(slices) {
  const decoder = new TextDecoder();
  const texts = [];
  for (const slice of slices) {
    const { readable, writable } = new DecompressionStream("deflate-raw");
    const [reader, writer] = [readable.getReader(), writable.getWriter()];
    writer.write(Uint8Array.from(atob(slice), (letter) => letter.charCodeAt(0)));
    writer.close();
    for (let part; !(part = await reader.read()).done;) texts.push(decoder.decode(part.value, { stream: true }));
  }
  return JSON.parse(texts.join(""));
}

async function start() {
  const data = JSON.parse(byId("data").textContent);
  const { command, sources } = data;
  const report = data.report ?? await joinSlices(data.slices);
  const makeViews = { scan: scanViews, layout: layoutViews, profile: profileViews }[command];
  const { summary, views } = makeViews(report, new Map(Object.entries(sources)));
  document.title = document.querySelector("h1").textContent = `unheap ${command}`;
  byId("summary").textContent = summary;
  if (views.length > 1) {
    byId("views").append(...views.map((view) => element("button", { type: "button", onclick: () => showView(view) }, view.name)));
  }
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    document.querySelector("input").focus();
  };
  startTheme();
  showView(views[0]);
}

const started = start();
