"use strict";

// A number sorts by its data-value, and one that is "nan" comes last in either direction.
function sortBy(heading) {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const isNumeric = heading.classList.contains("number");
    const collator = new Intl.Collator("en", { numeric: true });
    const entries = Array.from(body.rows, (row) => {
        const cell = row.cells[heading.cellIndex];
        return { row, text: cell.textContent, value: parseFloat(cell.dataset.value) };
    });
    entries.sort((a, b) => isNumeric
        ? isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value) || 0
        : sign * collator.compare(a.text, b.text));
    body.replaceChildren();
    entries.forEach((entry) => body.append(entry.row));
    for (const other of heading.parentElement.cells) {
        other.removeAttribute("aria-sort");
    }
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

// Shows the rows that contain every word of the query.
function filterRows(details) {
    const words = details.querySelector("input").value.toLowerCase().split(/\s+/).filter(Boolean);
    const rows = [...details.querySelector("tbody").rows];
    for (const row of rows) {
        const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
        row.hidden = !words.every((word) => text.includes(word));
    }
    const shownCount = rows.filter((row) => !row.hidden).length;
    details.querySelector("output").textContent = words.length ? `${shownCount} of ${rows.length} rows` : "";
}

function startDownload(fileName, url) {
    Object.assign(document.createElement("a"), { download: fileName, href: url }).click();
}

// The apostrophe keeps a spreadsheet from evaluating a label as a formula. A number is left as it is.
function formatCsvField(cell) {
    const isFormula = !cell.dataset.value && /^\s*[=+\-@]/.test(cell.textContent);
    return `"${isFormula ? "'" : ""}${cell.textContent.replaceAll('"', '""')}"`;
}

function downloadTable(details) {
    const lines = [...details.querySelector("table").rows]
        .filter((row) => !row.hidden)
        .map((row) => `${Array.from(row.cells, formatCsvField).join(",")}\n`);
    const name = details.querySelector("summary").firstChild.textContent.trim().toLowerCase();
    startDownload(`${name.replace(/\W+/g, "-")}-table.csv`, URL.createObjectURL(new Blob(lines, { type: "text/csv" })));
}

function convertToPng(image) {
    const canvas = document.createElement("canvas");
    canvas.width = 2400;
    canvas.height = Math.round(canvas.width * image.clientHeight / image.clientWidth);
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL("image/png");
}

function downloadFigure(button) {
    const figure = button.closest("figure");
    const image = figure.querySelector("img");
    const { format, url } = button.dataset;
    startDownload(`${figure.id}.${format}`, url ?? (format === "png" ? convertToPng(image) : image.src));
}

for (const heading of document.querySelectorAll(".sortable th")) {
    heading.addEventListener("click", () => sortBy(heading));
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}
for (const button of document.querySelectorAll("figure button")) {
    button.addEventListener("click", () => downloadFigure(button));
}
for (const details of document.querySelectorAll("details")) {
    details.querySelector("input").addEventListener("input", () => filterRows(details));
    details.querySelector("button").addEventListener("click", () => downloadTable(details));
    // A collapsed table would be left out of the printed page.
    window.addEventListener("beforeprint", () => { details.open = true; });
}
