// The parts of an answer form that change in the browser: its rows, and the faults by its fields.

// `list` is the fieldset of a list that may grow.
export function addRow(list) {
  const rows = list.querySelector(":scope > .rows");
  const number = rows.children.length;
  const blank = list.querySelector(":scope > template").innerHTML;
  rows.insertAdjacentHTML("beforeend", blank.replaceAll(`${list.name}.#`, `${list.name}.${number}`));
  const label = rows.lastElementChild.querySelector("legend, label");
  label.textContent = label.textContent.replace(/#$/, number + 1);
  return rows.lastElementChild;
}

// The field of that name, with as many rows added as it takes to reach it.
export function reach(form, name) {
  for (const { index, 1: number } of name.matchAll(/\.(\d+)(?=\.|$)/g)) {
    const list = form.elements.namedItem(name.slice(0, index));
    const rows = list?.querySelector(":scope > .rows");
    while (rows && rows.children.length <= Number(number)) addRow(list);
  }
  return form.elements.namedItem(name);
}

export function endsRun(form) {
  return [...form.querySelectorAll("[data-ends-run]")].some(
    ({ value, dataset }) => value.trim() && ["*", value].includes(dataset.endsRun),
  );
}

export function showFaults(form, notice) {
  for (const old of form.querySelectorAll(".field-fault")) old.remove();
  for (const field of form.elements) field.removeAttribute("aria-invalid");
  for (const line of notice.querySelectorAll("[data-field]")) {
    const field = form.elements.namedItem(line.dataset.field);
    if (!field) continue;
    const fault = document.createElement("p");
    fault.className = "field-fault";
    fault.textContent = line.lastElementChild.textContent;
    for (const button of line.querySelector("template")?.content.children ?? []) {
      fault.append(" ", button.cloneNode(true));
    }
    field.setAttribute("aria-invalid", "true");
    (field.matches("fieldset") ? field : field.parentElement).append(fault);
  }
  form.querySelector("[aria-invalid]:not(fieldset)")?.focus();
}

// A text that starts from the words of a choice follows that choice, until it is typed in.
export function followChoices() {
  for (const field of document.querySelectorAll("[data-follows]")) {
    const words = document.getElementById(field.dataset.follows).selectedOptions[0].dataset.words;
    const isUntouched = field.value === field.defaultValue;
    field.defaultValue = words;
    if (isUntouched && field.value !== words) field.value = words;
  }
}
