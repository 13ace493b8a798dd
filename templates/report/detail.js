// One candidate: its values, curves and tensor.

function tensorTable(row) {
  if (!row.C_GPa) return null;
  const voigt = ["xx", "yy", "zz", "yz", "xz", "xy"];
  const cell = (value) =>
    html(
      "td",
      { class: Math.abs(value) < 0.02 * Math.abs(row.C_GPa[0][0]) && "faint" },
      fixed(value, 1),
    );
  const head = html(
    "tr",
    {},
    ["", ...voigt].map((name) => html("th", {}, name)),
  );
  const lines = row.C_GPa.map((line, i) =>
    html("tr", {}, html("th", {}, voigt[i]), line.map(cell)),
  );
  return html(
    "div",
    { class: "card" },
    html("h3", {}, "Elastic tensor (GPa)"),
    html("div", { class: "scroll" }, html("table", { id: "tensor" }, head, lines)),
    html(
      "p",
      { class: "caption" },
      "Of the simulated cell, as computed, with no symmetry imposed.",
    ),
  );
}

/** With its standard error or predicted deviation, where the row has one. */
function quantityFact(row, field) {
  const { symbol, unit, meaning } = quantity(field);
  const spread = spreadOf(row, field);
  const text = [
    valueText(field, row[field]),
    isNumber(spread) && `± ${significant(spread, 2)}`,
    unit,
  ];
  const beyond = row[field.replace(/_K$/, "_extrapolated")] === true && "(extrapolated)";
  return [
    html("span", { title: meaning }, richLabel(`${quantityName(field, [row])} ${symbol}`)),
    html("span", { class: valueKind(row, field) }, [...text, beyond].filter(Boolean).join(" ")),
  ];
}

function flagNote(flag) {
  return html("p", { class: "caption" }, stateBadge("flag", flag), ` ${flagMeaning(flag)}`);
}

function otherStageLink(other) {
  const words = isRefined(other) ? `Second stage (${other.state})` : "First stage";
  return html("button", { id: "other-stage", class: "name", "data-name": other.name }, words);
}

/** `other` is the same alloy's row of the other stage, if it has two. */
function showDetail(row, other, data) {
  const story = data.stories[row.name];
  const dialog = byId("detail");
  const flat = Object.entries(row).filter(
    ([field, value]) =>
      value !== null && anyText(value) && !["phase_fractions", "C_GPa"].includes(field),
  );
  const where = row.state === "finished" || !row.stage ? "" : ` at ${stageName(row.stage)}`;
  document.body.append(byId("tip"));
  fill(
    dialog,
    html(
      "div",
      { class: "sheet" },
      html(
        "div",
        { class: "title" },
        html("h2", { id: "detail-name" }, formulaLabel(row)),
        stateBadge(row.state, row.state + where),
        other && otherStageLink(other),
        html("button", { id: "close", onclick: () => dialog.close() }, "Close"),
      ),
      row.reason && html("p", {}, row.reason),
      (row.flags ?? []).map(flagNote),
      row.engine &&
        html(
          "p",
          { class: "caption" },
          html("strong", {}, `${engineName(row.engine)}. `),
          capitalised(row.engine_settings ?? ""),
        ),
      html(
        "div",
        { class: "values" },
        facts(fieldsWithValues([row]).map((field) => quantityFact(row, field))),
      ),
      story && [html("h3", {}, "History and log"), html("pre", { id: "story" }, story)],
      sideBySide(
        strengthFigure([row], data),
        phaseFigure(row),
        scheilFigure([row], data),
        tensorTable(row),
        other && bothStagesCard(...(isRefined(row) ? [other, row] : [row, other])),
      ),
      missingPathsNote([row], data),
      html(
        "details",
        {},
        html("summary", {}, "Every column"),
        facts(flat.map(([field, value]) => [field, anyText(value)])),
      ),
    ),
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  if (story) byId("story").scrollTop = byId("story").scrollHeight;
}
