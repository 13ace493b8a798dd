// Reads the filter into terms, as src/studies/filter/parser.cpp does and by its vocabulary.

const RELATIONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};
/** Text in quotes, a list in brackets, a run of signs, or a word. */
const TOKEN = /"[^"]*"|\[[^\]]*\]|[<>=!]+|[^ \t\r\n,<>=!]+/g;
const LEADING_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?/i;
const LONGEST_PHRASE = 8;
/** Tian's hardness and Vickers' share the symbol HV. The first is under this, and the second over. */
const LEAST_VICKERS_HARDNESS = 50;

/** A mistake in the filter, with a message for the reader. */
class FilterError extends Error {}

const entryOf = (table, key) => (Object.hasOwn(table, key) ? table[key] : undefined);
const lowerCase = (text) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
const isSign = (token) => token !== "!" && /^[<>=!]/.test(token);
const orders = ({ relation }) => relation !== "=" && relation !== "!=";
const isElement = (symbol) => schema.vocabulary.elements.includes(symbol);

/** With typographic characters, such as − and ₃, as they are typed. */
function asTyped(text) {
  if (!/[^ -~]/.test(text)) return text;
  return schema.vocabulary.spellings.reduce((all, pair) => all.replaceAll(...pair), text);
}

function keyOf(phrase) {
  const words = lowerCase(asTyped(phrase).replaceAll("'", "")).split(/[ \t\r\n,]+/);
  return words.filter(Boolean).join(" ");
}

/** The amount of each element, or null unless `text` is symbols with optional numbers. */
function amountsIn(text) {
  if (!/^([A-Z][a-z]?[\d.]*)+$/.test(text)) return null;
  const parts = [...text.matchAll(/([A-Z][a-z]?)([\d.]*)/g)];
  const amounts = new Map(parts.map(([, symbol, amount]) => [symbol, Number(amount || 1)]));
  const sound = [...amounts].every(([symbol, amount]) => isElement(symbol) && amount > 0);
  return sound && amounts.size === parts.length ? amounts : null;
}

/** The number with which `text` begins and what follows it, or nothing. */
function leadingNumber(text) {
  const digits = text.match(LEADING_NUMBER)?.[0];
  return Number.isFinite(Number(digits)) ? [Number(digits), text.slice(digits.length)] : [];
}

/** Such as AB or A2BC. */
function isPrototype(word) {
  const letters = lowerCase(word).replace(/(?<=.)\d/g, "");
  return letters.length > 1 && "abcdefghijklmnopqrstuvwxyz".startsWith(letters);
}

/** The declaration behind a column's exact name, or behind NAME_std or prior_NAME. */
function baseColumn(name) {
  const forms = [name, name.replace(/_std$/, ""), name.replace(/^prior_/, "")];
  return forms.map((form) => entryOf(schema.columns, form)).find(Boolean);
}

/** " Did you mean …?" for the name that is fewest letters away, if one is near. */
function nearestHint(typo, names) {
  const distance = (a, b) => {
    let line = range(b.length + 1);
    for (const [i, letter] of [...a].entries()) {
      const next = [i + 1];
      for (const j of range(b.length))
        next.push(Math.min(next[j] + 1, line[j + 1] + 1, line[j] + (letter !== b[j])));
      line = next;
    }
    return line.at(-1);
  };
  const distances = names.map((name) => distance(lowerCase(typo.slice(0, 100)), lowerCase(name)));
  const least = Math.min(...distances);
  const near = least <= Math.min(typo.length / 3, 2);
  return near ? ` Did you mean “${names[distances.indexOf(least)]}”?` : "";
}

function refuseColumn(name) {
  const { ambiguous, columns } = schema.vocabulary;
  const shared = entryOf(ambiguous, keyOf(name));
  if (shared) throw new FilterError(`“${name}” may be ${shared.join(" or ")}. Name one.`);
  const hint = nearestHint(name, [...Object.keys(schema.columns), ...Object.keys(columns)]);
  throw new FilterError(`No column is called “${name}”.${hint || " The help lists them."}`);
}

function refuseWord(word) {
  const { columns, quantities, words } = schema.vocabulary;
  const key = keyOf(word);
  if (["or", "|", "||"].includes(key))
    throw new FilterError("The filter has no “or”: a row must meet every condition.");
  if (entryOf(columns, key)) {
    const example = word + (entryOf(quantities, key) ? ">1" : "=VALUE");
    throw new FilterError(`“${word}” is a column. Compare it with a value, as in ${example}.`);
  }
  const hint =
    nearestHint(word, Object.keys(words)) ||
    " Write a comparison (E>200), an element (Mo), an alloy (MoNb), a prototype, a state or a flag.";
  throw new FilterError(`“${word}” is not understood.${hint}`);
}

function termOfWord(word) {
  const equality = (column) => ({
    kind: "comparison",
    columns: [column],
    relation: "=",
    value: word,
  });
  if (word.startsWith("@")) return { kind: "tag", value: word };
  if (word.includes("@")) return equality("name");
  if (isPrototype(word)) return equality("prototype");
  if (!isElement(word) && amountsIn(word)) return equality("formula");
  const symbol = capitalised(lowerCase(word));
  if (!isElement(symbol)) refuseWord(word);
  return { kind: "element", value: symbol };
}

/** A term has the members of `Term` in include/hteflow/studies/filter.hpp. */
class FilterParser {
  constructor(expression) {
    this.text = asTyped(expression);
    const found = [...this.text.matchAll(TOKEN)];
    this.tokens = found.map(([token]) => token);
    this.starts = found.map(({ index }) => index);
    this.at = 0;
  }

  terms() {
    const all = [];
    while (this.at < this.tokens.length) {
      if (this.skip("and")) continue;
      const negated = this.skipNegation();
      all.push({ ...this.term(), negated });
    }
    return all;
  }

  skip(word) {
    return lowerCase(this.tokens[this.at]) === word && ++this.at > 0;
  }

  skipNegation() {
    if (this.skip("not") || this.skip("!") || this.skip("-")) {
      if (this.at < this.tokens.length) return true;
      throw new FilterError(`A condition must follow “${this.tokens.at(-1)}”.`);
    }
    if (!this.tokens[this.at].startsWith("-")) return false;
    this.tokens[this.at] = this.tokens[this.at].slice(1);
    return true;
  }

  phrase(end) {
    return this.tokens.slice(this.at, end).join(" ");
  }

  /** The place of the next sign, or the end. */
  nextSign() {
    const place = this.tokens.findIndex((token, i) => i >= this.at && isSign(token));
    return place < 0 ? this.tokens.length : place;
  }

  /** Takes the longest phrase that is known, and gives its key. The word before a sign is a column. */
  takePhrase(isKnown) {
    const sign = this.nextSign();
    const last = sign === this.tokens.length ? sign : sign - 1;
    for (let end = Math.min(last, this.at + LONGEST_PHRASE); end > this.at; --end) {
      const key = keyOf(this.phrase(end));
      if (!isKnown(key)) continue;
      this.at = end;
      return key;
    }
    return null;
  }

  term() {
    const { columns, ambiguous, words } = schema.vocabulary;
    const sign = this.nextSign();
    if (sign === this.at) {
      throw new FilterError(
        `A column must come before “${this.tokens[sign]}”. Write a range as E>100 E<200.`,
      );
    }
    if (sign < this.tokens.length) {
      const name = this.phrase(sign);
      if (entryOf(columns, keyOf(name)) || baseColumn(name)) {
        this.at = sign;
        return this.comparison(name);
      }
      if (sign === this.at + 1 || entryOf(ambiguous, keyOf(name))) refuseColumn(name);
    }
    const key = this.takePhrase((one) => entryOf(words, one));
    return key ? { ...words[key], declared: true } : termOfWord(this.tokens[this.at++]);
  }

  comparison(name) {
    const sign = this.tokens[this.at++];
    const relation = sign === "==" ? "=" : sign;
    const columns = entryOf(schema.vocabulary.columns, keyOf(name)) ?? [name];
    const term = { kind: "comparison", columns, relation };
    if (!RELATIONS[relation])
      throw new FilterError(`“${sign}” is no comparison. Write <, <=, >, >=, = or !=.`);
    const value = this.tokens[this.at];
    if (value === undefined || isSign(value))
      throw new FilterError(`A value must follow “${name}${sign}”.`);
    const numeric = entryOf(schema.vocabulary.quantities, keyOf(name));
    const [limit, rest] = leadingNumber(value);
    if (isNumber(limit) && (orders(term) || numeric)) {
      term.columns = numeric ?? columns;
      if (name === "HV" && limit > LEAST_VICKERS_HARDNESS) term.columns = ["hardness_HV"];
      const [factor, offset] = this.takeUnit(rest, term.columns[0]);
      return { ...term, value, limit: limit * factor + offset };
    }
    if (orders(term) || String(numeric) === String(columns))
      throw new FilterError(`A number must follow “${name}${sign}”, not “${value}”.`);
    return { ...term, ...this.takeText(columns[0]) };
  }

  /** The factor and offset to the column's unit. `rest` is what follows the number in its token. */
  takeUnit(rest, column) {
    if (rest) this.tokens[this.at] = rest;
    else ++this.at;
    const { units } = schema.vocabulary;
    const written = this.tokens[this.at];
    const unit = this.takePhrase((key) => Object.values(units).some((own) => entryOf(own, key)));
    if (!unit && !rest) return [1, 0];
    if (!units[column]) throw new FilterError(`${column} takes no unit, such as “${written}”.`);
    if (units[column][unit]) return units[column][unit];
    throw new FilterError(`${column} is in ${baseColumn(column).unit}, not in “${written}”.`);
  }

  takeText(column) {
    let value = this.tokens[this.at++];
    if (/^".*"$/s.test(value)) {
      value = value.slice(1, -1);
    } else if (schema.vocabulary.prose.includes(column)) {
      value = this.text.slice(this.starts[this.at - 1]).trim();
      this.at = this.tokens.length;
    }
    const [limit, rest] = leadingNumber(value.trim());
    const word = entryOf(schema.vocabulary.words, keyOf(value));
    const declared = value === "[]" || (word?.columns[0] === column && word.value === keyOf(value));
    return { value, declared, limit: rest === "" ? limit : undefined };
  }
}
