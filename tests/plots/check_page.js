// Drives a report in Chromium through its DevTools protocol, over a pipe.
// usage: node check_page.js REPORT.html OUTPUT-DIRECTORY CHROMIUM [FLAG...]
"use strict";
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { EventEmitter, once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");

const [pagePath, outputDirectory, program, ...flags] = process.argv.slice(2);
const browser = spawn(program, [...flags, "--remote-debugging-pipe"], { stdio: ["inherit", "inherit", "inherit", "pipe", "pipe"] });
const messages = new EventEmitter();
let pendingText = "";
let lastId = 0;
let sessionId;

browser.stdio[4].setEncoding("utf8").on("data", (text) => {
    const parts = (pendingText + text).split("\0");
    pendingText = parts.pop();
    for (const message of parts.map((part) => JSON.parse(part))) {
        messages.emit(message.method ?? `reply ${message.id}`, message);
    }
});

async function sendCommand(method, params = {}) {
    browser.stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
    const [reply] = await once(messages, `reply ${lastId}`);
    assert.ok(!reply.error, `${method}: ${reply.error?.message}`);
    return reply.result;
}

// Runs `callback` in the page, and returns its value.
async function evaluate(callback) {
    const { result, exceptionDetails } = await sendCommand("Runtime.evaluate",
        { expression: `(${callback})()`, returnByValue: true, userGesture: true });
    assert.ok(!exceptionDetails, exceptionDetails?.exception?.description);
    return result.value;
}

const setWidth = (width) =>
    sendCommand("Emulation.setDeviceMetricsOverride", { width, height: 900, deviceScaleFactor: 1, mobile: false });

async function downloadFile(fileName, clickButton) {
    const completion = new Promise((resolve) => messages.on("Browser.downloadProgress",
        ({ params }) => params.state !== "inProgress" && resolve(params.state)));
    await evaluate(clickButton);
    assert.equal(await completion, "completed");
    return fs.readFileSync(path.join(outputDirectory, fileName));
}

async function checkContents() {
    assert.deepEqual(await evaluate(() => ({
        hasImages: document.images.length >= 5 && [...document.images].every((image) => image.naturalWidth > 0),
        needsOtherFile: !!document.querySelector("[src]:not([src^='data:']), link:not([href^='data:'])"),
        ranLabel: !!window.labelRan,
        showsLabel: document.querySelector("h1").textContent.includes("<script>"),
        firstHeading: document.querySelector("h2").textContent,
        topics: [...document.querySelector(".cards").querySelectorAll("dt")].map((term) => term.textContent.split(":")[0]),
        firstFigure: document.querySelector("figure").id,
    })), {
        hasImages: true, needsOtherFile: false, ranLabel: false, showsLabel: true, firstHeading: "Decision",
        topics: ["Fastest", "Smallest", "Removal"], firstFigure: "pareto-at-equal-fpr",
    });
}

async function checkSorting() {
    const clickMemoryHeading = () => {
        const table = document.querySelector(".sortable");
        const heading = [...table.tHead.rows[0].cells].find((cell) => cell.textContent === "memory");
        heading.click();
        return [...table.tBodies[0].rows].map((row) => +row.cells[heading.cellIndex].dataset.value);
    };
    const ascending = await evaluate(clickMemoryHeading);
    assert.deepEqual(ascending, [...ascending].sort((a, b) => a - b));
    assert.ok(ascending[0] < ascending.at(-1));
    assert.deepEqual(await evaluate(clickMemoryHeading), ascending.reverse());
}

async function checkFilteringAndDownloads() {
    await evaluate(() => document.querySelector("details input").focus());
    await sendCommand("Input.insertText", { text: "Split 20,000" });
    assert.deepEqual(await evaluate(() => [...document.querySelector(".sortable").tBodies[0].rows]
        .filter((row) => row.offsetHeight > 0).map((row) => row.cells[0].textContent)), ["split-block", "split-block"]);
    const table = await downloadFile("accuracy-table.csv", () => document.querySelector("details button").click());
    assert.deepEqual(table.toString().trim().split("\n").map((line) => line.split(",")[0]),
        ['"variant"', '"split-block"', '"split-block"']);

    const readPlotFile = (name) => fs.readFileSync(path.join(path.dirname(pagePath), "plots", name));
    assert.deepEqual(await downloadFile("pareto-at-equal-fpr.svg", () => document.querySelector("[data-format=svg]").click()),
        readPlotFile("pareto-at-equal-fpr.svg"));
    assert.deepEqual(await downloadFile("pareto-at-equal-fpr.csv", () => document.querySelector("[data-format=csv]").click()),
        readPlotFile("pareto-at-equal-fpr.csv"));
    const png = await downloadFile("pareto-at-equal-fpr.png", () => document.querySelector("[data-format=png]").click());
    assert.equal(png.readUInt32BE(16), 2400);
    assert.ok(png.length > 50_000, "the PNG is blank");
}

async function saveScreenshot(name) {
    const { data } = await sendCommand("Page.captureScreenshot");
    fs.writeFileSync(path.join(outputDirectory, name), data, "base64");
}

async function checkNarrowWindowAndDarkMode() {
    const getColors = () => [getComputedStyle(document.body).color, getComputedStyle(document.body).backgroundColor]
        .map((color) => +color.match(/\d+/)[0]);
    await setWidth(400);
    assert.ok(await evaluate(() => document.documentElement.scrollWidth <= window.innerWidth), "the page is too wide");
    // The smallest text of a figure has 13 px at a width of 1,200 px.
    assert.ok(await evaluate(() => document.images[0].clientWidth) * 13 / 1200 >= 10);
    await sendCommand("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: "dark" }] });
    const [textRed, backgroundRed] = await evaluate(getColors);
    assert.ok(textRed > 200 && backgroundRed < 50);
    await evaluate(() => scrollTo(0, 0));
    await saveScreenshot("narrow.png");
    await setWidth(1280);
}

// scripts/test-page reads the text of the PDF.
async function printPage() {
    await evaluate(() => { document.querySelectorAll("details")[1].open = false; });
    const { data } = await sendCommand("Page.printToPDF");
    fs.writeFileSync(path.join(outputDirectory, "page.pdf"), data, "base64");
}

async function checkPage() {
    await sendCommand("Browser.setDownloadBehavior", { behavior: "allow", downloadPath: outputDirectory, eventsEnabled: true });
    const { targetId } = await sendCommand("Target.createTarget", { url: "about:blank" });
    ({ sessionId } = await sendCommand("Target.attachToTarget", { targetId, flatten: true }));
    await sendCommand("Page.enable");
    await setWidth(1280);
    await Promise.all([once(messages, "Page.loadEventFired"), sendCommand("Page.navigate", { url: `file://${pagePath}` })]);
    await saveScreenshot("wide.png");
    await checkContents();
    await checkSorting();
    await checkFilteringAndDownloads();
    await checkNarrowWindowAndDarkMode();
    await printPage();
}

checkPage().finally(() => browser.kill());
