// The page in headless Chromium, opened as a file with the network off. SCREENSHOT names a picture to save.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "dunnock-page-"));
execFileSync("npm", ["run", "--silent", "page"], { env: { ...process.env, OUT: folder } });

function wav(pcm) {
  const header = Buffer.from(
    "RIFF....WAVEfmt \x10\0\0\0\x01\0\x01\0\x80\x3e\0\0\0\x7d\0\0\x02\0\x10\0data....",
    "latin1",
  );
  header.writeUInt32LE(36 + pcm.length, 4);
  header.writeUInt32LE(pcm.length, 40);
  return Buffer.concat([header, pcm]);
}

const recording = join(folder, "command.wav");
writeFileSync(recording, wav(readFileSync("/usr/share/pocketsphinx/test/data/goforward.raw")));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: [
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
    `--use-file-for-fake-audio-capture=${recording}`,
  ],
});
const page = await browser.newPage({ offline: true, viewport: { width: 1200, height: 900 } });
const errors = [];
page.on("pageerror", (error) => errors.push(error));
await page.goto(pathToFileURL(join(folder, "index.html")).href);
const COMMAND = "#events li:has-text('move(way: ahead, distance: ten)')";

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
  assert.deepEqual(errors, []);
});

test("a recording gives a command", async () => {
  await page.waitForSelector("#tree text");
  await page.setInputFiles("#recording", recording);
  await page.waitForSelector(COMMAND);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT, fullPage: true });
  await page.setInputFiles("#recording", join(folder, "style.css"));
  await page.waitForSelector("#listen .status.error");
});

test("so does the microphone", async () => {
  await page.click("#microphone");
  await page.locator(COMMAND).nth(1).waitFor({ timeout: 60_000 });
  await page.click("#microphone");
});

test("typing translates, with phrases that match, and markup stays text", async () => {
  await page.fill("#source", "🐦 Where is the station? <img src=x>");
  assert.match(await page.textContent("#target-phrases"), /^🐦 .*est la gare.*<.*img/);
  assert.equal(await page.locator("img").count(), 0);
  const phrase = await page.getAttribute("#target-phrases span:has-text('gare')", "data-phrase");
  assert.match(await page.textContent(`#source-phrases [data-phrase='${phrase}']`), /station/);
});

test("a prediction completes the word", async () => {
  await page.fill("#typed", "Where is the sta");
  await page.click("#predictions button");
  assert.equal(await page.inputValue("#typed"), "Where is the station ");
});

test("a tree is drawn, or the pieces of a failure", async () => {
  await page.fill("#sentence", "the wumpus is dead");
  assert.equal(
    (await page.locator("#tree text").allTextContents()).join(" "),
    "S NP Art the Noun wumpus VP Verb is Adj dead",
  );
  await page.fill("#sentence", "the wumpus sings");
  assert.equal(await page.textContent("#tree .unknown"), "sings");
});
