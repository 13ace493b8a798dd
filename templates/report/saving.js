// Files that leave the page.

function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

const saveButton = (id, label, onclick) => html("button", { id, class: "save", onclick }, label);

/** Lines of a label that fit a width. */
function wrapLabel(label, width) {
  const lines = [];
  for (const word of label.split(/\s+/).filter(Boolean)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && textWidth(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** The caption goes beneath, as one group, so that a figure does not travel without its caveats. */
function saveFigure(name, canvas, caption) {
  const [size, leading] = [11, 14];
  const lines = wrapLabel(caption, ((canvas.width - 8) * FONT_SIZE) / size);
  const sheet = {
    width: canvas.width,
    height: canvas.height + (lines.length > 0 ? leading * lines.length + 8 : 0),
  };
  const copy = canvas.node.cloneNode(true);
  copy.removeAttribute("style");
  copy.setAttribute("viewBox", `0 0 ${sheet.width} ${sheet.height}`);
  // Some programs drop the spaces at the ends of a tspan otherwise.
  copy.setAttributeNS("http://www.w3.org/XML/1998/namespace", "xml:space", "preserve");
  for (const [side, length] of Object.entries(sheet))
    copy.setAttribute(side, `${((length * COLUMN.mm) / COLUMN.width).toFixed(1)}mm`);
  copy.prepend(svg("rect", { ...sheet, fill: "#ffffff" }));
  const texts = lines.map((line, i) => svgLabel(4, canvas.height + leading * (i + 1), line));
  copy.append(svg("g", { id: "caption", "font-size": size, fill: "#555555" }, texts));
  download(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(copy));
}

/** As csv_cell in src/base/csv.cpp: text that a spreadsheet would run gets an apostrophe. */
function csvCell(value) {
  if (value == null || isNumber(value)) return String(value ?? "");
  const isWords = Array.isArray(value) && value.every((one) => typeof one === "string");
  const text = (isWords ? value.join(";") : textOf(value)).replace(/^(?= *[=+\-@\t\r])/, "'");
  return /[,;\t"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** With the columns that `hteflow export` gives these rows. */
function rowsAsCsv(rows) {
  const isNested = (value) => typeof value === "object" && value !== null;
  const fits = (value) => !isNested(value) || (Array.isArray(value) && !value.some(isNested));
  const closing = ["name", "state", "stage", "reason"];
  const own = rows.flatMap((row) => Object.keys(row).filter((field) => fits(row[field])));
  const header = [...new Set(["formula", ...own])].filter((field) => !closing.includes(field));
  header.push(...closing);
  const lines = rows.map((row) => header.map((field) => (fits(row[field]) ? row[field] : null)));
  return [header, ...lines].map((cells) => `${cells.map(csvCell).join(",")}\n`).join("");
}
