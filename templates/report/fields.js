// How the dataset's columns and a row's origin are named for people.

/** By column: symbol, unit, decimals and name. */
const QUANTITIES = {
  Tm_K: ["*T*_{m}", "K", 0, "Melting temperature"],
  liquidus_K: ["*T*_{liq}", "K", 0, "Liquidus"],
  lowest_single_bcc_K: ["*T*_{BCC}", "K", 0, "Transition temperature"],
  density_g_cm3: ["*ρ*", "g/cm³", 2, "Density"],
  volume_A3_per_atom: ["*V*", "Å³/atom", 2, "Volume"],
  energy_eV_per_atom: ["*U*", "eV/atom", 3, "Energy"],
  C11_GPa: ["*C*_{11}", "GPa", 0, "Elastic constant"],
  C12_GPa: ["*C*_{12}", "GPa", 0, "Elastic constant"],
  C13_GPa: ["*C*_{13}", "GPa", 0, "Elastic constant"],
  C33_GPa: ["*C*_{33}", "GPa", 0, "Elastic constant"],
  C44_GPa: ["*C*_{44}", "GPa", 0, "Elastic constant"],
  B_GPa: ["*B*", "GPa", 0, "Bulk modulus"],
  G_GPa: ["*G*", "GPa", 0, "Shear modulus"],
  E_GPa: ["*E*", "GPa", 0, "Young's modulus"],
  nu: ["*ν*", "", 3, "Poisson's ratio"],
  pugh: ["*B*/*G*", "", 2, "Pugh's ratio"],
  Hv_GPa: ["*H*_{V}", "GPa", 1, "Hardness"],
  vec: ["VEC", "", 2, "Valence electrons"],
  dH_kJ_mol: ["Δ*H*_{mix}", "kJ/mol", 1, "Mixing enthalpy"],
  delta_pct: ["*δ*", "%", 2, "Size mismatch"],
  dS_J_molK: ["Δ*S*_{mix}", "J/(mol K)", 1, "Mixing entropy"],
  radius_A_A: ["*r*_{A}", "Å", 3, "A-site radius"],
  radius_ratio: ["*r*_{A}/*r*_{B}", "", 3, "Radius ratio"],
  dX: ["Δ*X*", "", 2, "Electronegativity difference"],
  a_A: ["*a*", "Å", 3, "Lattice constant"],
  x_O: ["*x*", "", 4, "Oxygen position"],
  E_disorder_eV: ["Δ*E*_{O→D}", "eV/f.u.", 2, "Order to disorder"],
  E_gap_eV: ["Δ*E*_{D→A}", "eV/f.u.", 2, "Disorder to amorphous"],
  E_amorphous_eV: ["Δ*E*_{O→A}", "eV/f.u.", 2, "Order to amorphous"],
  dV_disorder_pct: ["Δ*V*_{O→D}", "%", 1, "Swelling on disorder"],
  dV_amorphous_pct: ["Δ*V*_{D→A}", "%", 1, "Swelling on amorphization"],
  Tc_K: ["*T*_{c}", "K", 0, "Measured"],
  Tc_predicted_K: ["*T*_{c,model}", "K", 0, "Predicted"],
  Tc_family_predicted_K: ["*T*_{c,family}", "K", 0, "Predicted within its family"],
};

const ENGINE_NAMES = {
  builtin: "Built-in potential, not DFT",
  nequix: "Nequix potential, not DFT",
  vasp: "DFT (VASP)",
  espresso: "DFT (Quantum ESPRESSO)",
  model: "Predicted by a model",
};

const STAGE_NAMES = { calphad: "CALPHAD", sqs: "SQS" };
const FROM_CALPHAD = ["Tm_K", "liquidus_K", "lowest_single_bcc_K"];
const FROM_TABLES = [
  "vec",
  "dH_kJ_mol",
  "delta_pct",
  "dS_J_molK",
  "radius_A_A",
  "radius_ratio",
  "dX",
  "Tc_K",
];

function quantity(field) {
  const [symbol, unit, decimals, name] = QUANTITIES[field] ?? [field, "", 3, ""];
  return { symbol, unit, decimals, name };
}

/** "Hardness Hv (GPa)", or with `name` in the place of its own. */
function axisLabel(field, name = quantity(field).name) {
  const { symbol, unit } = quantity(field);
  return `${name} ${symbol}${unit && ` (${unit})`}`.trim();
}

/** Engines differ in their zero of energy, so its name depends on the rows. */
function quantityName(field, rows) {
  const kinds = new Set(rows.map((row) => row.energy_kind).filter(Boolean));
  if (field !== "energy_eV_per_atom" || kinds.size === 0) return quantity(field).name;
  return `${capitalised([...kinds].join(" or "))} energy`;
}

const isNumber = (value) => typeof value === "number";
const withMinus = (text) => text.replace(/^-(?=0\.?0*$)/, "").replace(/^-/, "−");
const fixed = (value, decimals) => (isNumber(value) ? withMinus(value.toFixed(decimals)) : "–");
const significant = (value, digits = 3) => withMinus(String(+value.toPrecision(digits)));
const count = (value) => value.toLocaleString("en-US");
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const stageName = (stage) => STAGE_NAMES[stage] ?? capitalised(stage);
const engineName = (engine) => ENGINE_NAMES[engine] ?? engine;
const withUnit = (field, text) => `${text} ${quantity(field).unit}`.trim();

function valueText(field, value) {
  const text = fixed(value, quantity(field).decimals);
  // The scan of temperatures begins at 0 °C, so a transition found there is only a bound.
  return field === "lowest_single_bcc_K" && text === "273" ? `≤ ${text}` : text;
}

function anyText(value) {
  if (Array.isArray(value)) return value.map(anyText).join(", ");
  if (typeof value === "object" && value !== null) return JSON.stringify(value);
  return isNumber(value) && !Number.isInteger(value) ? significant(value, 6) : String(value);
}

/** A pyrochlore goes by the name that chemists give it. */
const titleOf = (row) => row.compound ?? row.name;

function formulaLabel(row) {
  const [formula, ...tag] = titleOf(row).split("@");
  const parts = formula.split(/(\d+)/).map((text, i) => (i % 2 ? html("sub", {}, text) : text));
  return [parts, tag.length > 0 && html("small", {}, ` @${tag.join("@")}`)];
}

/** The count of each element in a formula. */
function elementsIn(formula) {
  const parts = [...formula.matchAll(/([A-Z][a-z]?)(\d*)/g)];
  return new Map(parts.map(([, element, amount]) => [element, Number(amount || 1)]));
}

/** Whether a flag casts doubt on this value, by the rule that the statistics follow. */
function inDoubt(row, field) {
  if (FROM_TABLES.includes(field)) return false;
  const fromCalphad = FROM_CALPHAD.includes(field);
  return (row.flags ?? []).some((flag) => flag.startsWith("unassessed") === fromCalphad);
}

const fromEngine = (field) => !FROM_TABLES.includes(field) && !FROM_CALPHAD.includes(field);
const isPredicted = (row, field) => row.predicted === true && fromEngine(field);

function fieldsWithValues(rows, fields = Object.keys(QUANTITIES)) {
  return fields.filter((field) => rows.some((row) => isNumber(row[field])));
}
