// What the terms of the filter say of a row, as in src/studies/filter/filter.cpp.

/** A candidate that has not begun has only its name. */
const amountsOf = (row) => amountsIn((row.formula ?? row.name).split("@")[0]) ?? new Map();
const cellFor = (term, row) => row[term.columns.find((column) => column in row)];
const textOf = (cell) => (typeof cell === "string" ? cell : JSON.stringify(cell));

function inProportion(a, b) {
  const ratios = [...a].map(([symbol, amount]) => amount / b.get(symbol));
  return a.size === b.size && ratios.every((ratio) => Math.abs(ratio / ratios[0] - 1) < 1e-9);
}

/** A list equals each of its entries, and a formula the same composition however it is written. */
function equals(term, cell, row) {
  const isWanted = (one) => lowerCase(asTyped(textOf(one))) === lowerCase(term.value);
  if (isWanted(cell) || (Array.isArray(cell) && cell.some(isWanted))) return true;
  if (term.columns[0] !== "formula") return false;
  const amounts = amountsIn(term.value);
  return (
    isWanted(row.written_as ?? cell) || (amounts !== null && inProportion(amounts, amountsOf(row)))
  );
}

/** Without regard to `negated`. */
function isMet(term, row) {
  if (term.kind === "element") return amountsOf(row).has(term.value);
  if (term.kind === "size") return amountsOf(row).size === Number(term.value);
  if (term.kind === "tag") return row.name.endsWith(term.value);
  const cell = cellFor(term, row);
  if (cell == null) return false;
  if (isNumber(cell) && isNumber(term.limit)) return RELATIONS[term.relation](cell, term.limit);
  if (orders(term)) return false;
  if (equals(term, cell, row)) return term.relation === "=";
  return term.relation === "!=" && cell !== "";
}

/** `texts` are the column's values that are no numbers. */
function knowsValue(term, rows, texts) {
  if (term.declared || rows.some((row) => isMet({ ...term, relation: "=" }, row))) return true;
  const [hasNumber, hasTruth] = ["number", "boolean"].map((type) =>
    rows.some((row) => typeof cellFor(term, row) === type),
  );
  const isBlank = !hasNumber && texts.length === 0;
  if (isNumber(term.limit) && (hasNumber || isBlank)) return true;
  if (/^(true|false)$/i.test(term.value) && (hasTruth || isBlank)) return true;
  // Free text may be said to differ from a word that no row has.
  const isFree = Object.values(schema.vocabulary.words).every(
    (word) => word.columns[0] !== term.columns[0],
  );
  return term.relation === "!=" && isFree && !hasTruth && !hasNumber && !term.value.includes(" ");
}

/** The mistake that only the rows can show: a column, an element or a value that none has. */
function faultOf(term, rows) {
  if (term.kind !== "comparison") {
    if (term.declared || rows.some((row) => isMet(term, row))) return null;
    return `No candidate on this page has ${term.value}.`;
  }
  const [column] = term.columns;
  const cells = rows.map((row) => cellFor(term, row)).filter((cell) => cell !== undefined);
  if (cells.length === 0) return `No row on this page has the column ${column}.`;
  const texts = cells.filter((cell) => cell !== null && !isNumber(cell)).flat();
  if (orders(term)) {
    if (cells.some(isNumber) || texts.length === 0) return null;
    return `${column} holds no numbers. Compare it with = or !=.`;
  }
  if (knowsValue(term, rows, texts)) return null;
  if (column === "formula") {
    return `No candidate on this page is ${term.value}. For all that contain some elements, write those apart, as in Mo Nb.`;
  }
  const examples = [...new Set(texts.map(textOf))].slice(0, 8).join(", ").slice(0, 200);
  return `No row has “${term.value}” as its ${column}.${examples && ` Some have: ${examples}.`}`;
}

/** The terms of a filter on these rows. Throws a FilterError. */
function filterTerms(expression, rows) {
  const terms = new FilterParser(expression).terms();
  if (terms.length === 0 && expression.trim())
    throw new FilterError("Write a condition, such as E>200.");
  const fault = rows.length > 0 && terms.map((term) => faultOf(term, rows)).find(Boolean);
  if (fault) throw new FilterError(fault);
  return terms;
}

const meetsAll = (terms, row) => terms.every((term) => isMet(term, row) !== term.negated);
