// The journey in a real VS Code, with the packaged extension, in the project of shop.txtar.
// Usage: node vscode.mjs URL CHROMIUM [FOLDER_FOR_SCREENSHOTS]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import process from "node:process";
import { chromium } from "playwright-core";

const [url, executablePath, shots] = process.argv.slice(2);
const root = process.cwd();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-background-networking"] });
const page = await browser.newPage({ viewport: { width: 1180, height: 620 } });
page.setDefaultTimeout(Number(process.env.OBF_WAIT_MS ?? 90_000));

const shot = async (name) => shots && (await page.waitForTimeout(600), await page.screenshot({ path: path.join(shots, name + ".png") }));
const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const status = (text) => page.locator('[id="obf-sidecar.obf-sidecar.obf-sidecar"]').getByLabel(text).first().waitFor();
const row = (view, text) => page.getByRole("tree", { name: view }).getByRole("treeitem").filter({ hasText: text }).first();
const pick = (hasText) => page.locator(".quick-input-list .monaco-list-row", { hasText }).first().click();
const button = (name) => page.locator(".editor-actions").getByRole("button", { name, exact: true }).click();
const cli = (...args) => execFileSync("obf-sidecar", args, { encoding: "utf8" });

async function type(text) {
  await page.locator(".quick-input-box input").fill(text);
}

async function palette(title) {
  await page.keyboard.press("F1");
  await type(">" + title);
  await pick(title);
}

async function open(name) {
  await page.keyboard.press("F1");
  await type(name);
  await pick(path.basename(name.split(":")[0]));
  await see(".tab.active", path.basename(name.split(":")[0]));
}

async function inline(text, name) {
  await row("Assets", text).hover();
  await row("Assets", text).getByRole("button", { name }).click();
}

async function untrusted() {
  await page.goto(`${url}?folder=${encodeURIComponent(root)}`);
  await page.getByRole("button", { name: /No, I don't trust/ }).click();
  await status(/1 error.*Diagnostics only/);
  await open(".mcp.json:4:6");
  await palette("View: Focus Problems");
  await see(".markers-panel", "needs a `type`");
  await page.keyboard.press("F1");
  await type(">obf-sidecar");
  await see(".quick-input-list", "Restart the Server");
  assert.equal(await page.locator(".quick-input-list .monaco-list-row", { hasText: "Safe Mode" }).count(), 0);
  await shot("untrusted");
  await palette("Workspaces: Manage Workspace Trust");
  await page.getByRole("button", { name: /^Trust( Ctrl|, keyboard|$)/ }).first().click();
  await status(/1 error\. .*conflict$/);
  await page.keyboard.press("Escape");
  await palette("View: Close All Editors");
  await palette("View: Toggle Panel Visibility");
}

async function decide() {
  await palette("obf-sidecar: Trust This Project");
  await see(".notification-toast", "now uses the text");
  await palette("Notifications: Clear All Notifications");
  await page.locator(".activitybar").getByRole("tab", { name: /obf-sidecar/ }).click();
  await row("Assets", "db").waitFor();
  await open(".mcp.json:4:15");
  await page.locator(".lightBulbWidget, .codicon-gutter-lightbulb").first().waitFor();
  await page.keyboard.press("Control+.");
  await see(".action-widget", "Add the type");
  await shot("fix");
  await page.keyboard.press("Enter");
  await see(".view-lines", /"type":\s"http"/);
  await page.keyboard.press("Control+s");
  await status(/obf-sidecar\. 2 await approval/);

  await row("Assets", /^docs.*needs approval/).waitFor();
  await inline(/^db/, "Approve…");
  await see(".monaco-dialog-box", "node db.js --read-only");
  await shot("approve");
  await page.locator(".monaco-dialog-box").getByRole("button", { name: "Approve" }).click();
  await row("Assets", /^db.*available/).waitFor();

  // As a pull would.
  fs.writeFileSync(".mcp.json", fs.readFileSync(".mcp.json", "utf8").replace("--read-only", "--allow-writes"));
  await page.locator(".notification-toast", { hasText: "has changed" }).getByRole("button", { name: "Review" }).click();
  await see(".monaco-diff-editor .editor.modified", "--allow-writes");
  await see(".monaco-diff-editor", "--read-only");
  await shot("review");
  await button("Approve");
  await row("Assets", /^db.*available/).waitFor();

  await inline(/^release/, "Choose…");
  await see(".monaco-diff-editor", "Publish");
  await shot("conflict");
  await palette("obf-sidecar: Settle a Conflict");
  await pick("Choose OpenCode's");
  await status(/obf-sidecar\. 1 awaits approval$/);
  await row("Assets", /^release.*disabled/).waitFor();
  await inline(/^migrate/, "Disable");
  await inline(/^migrate.*disabled/, "Enable");
  await row("Assets", /^migrate$/).waitFor();

  await palette("obf-sidecar: Bind a Model");
  await pick("1 agent");
  await pick("Bind to ‘local’");
  await see(".codelens-decoration", "Approve the agent");
  await shot("request");
  await page.locator(".codelens-decoration a", { hasText: "Approve the agent" }).click();
  await row("Assets", /^reviewer.*available/).waitFor();
}

async function use() {
  await palette("obf-sidecar: Import Servers");
  await see(".quick-input-list", "claude-code · .mcp.json");
  await shot("import");
  await page.keyboard.press("Enter");
  await see(".notification-toast", "Imported into");
  assert.match(cli("import", "list"), /db/);
  await palette("obf-sidecar: Import Hooks");
  await see(".quick-input-list", "settings.json");
  await page.keyboard.press("Enter");
  await see(".view-lines", "checked");
  await shot("hooks");
  await button("Import and Approve");
  await see(".notification-toast", "They run from now on");

  await palette("obf-sidecar: Run a Command or an Agent");
  await pick("fix-issue");
  await see(".quick-input-message", "The arguments of");
  await type("7");
  await page.keyboard.press("Enter");
  await see(".view-lines", /Fix\sissue\s7/);

  await palette("obf-sidecar: Search the Repository");
  await see(".quick-input-message", "looking for");
  await type("refunds");
  await page.keyboard.press("Enter");
  await see(".tab.active", "search.md");
  await palette("Notifications: Clear All Notifications");
  await palette("obf-sidecar: Show Activity");
  await page.locator(".pane-header", { hasText: "Assets" }).getByRole("heading").click();
  await row("Activity", /^AGENTS.md:/).click();
  await see(".tab.active", "AGENTS.md");
  cli("call", "db__query");
  await row("Activity", "db__query").waitFor();
  await shot("activity");

  await palette("obf-sidecar: Switch the Preset");
  await pick("Switch to ‘minimal’");
  await see(".notification-toast", "The preset is `minimal`");

  await palette("MCP: List Servers");
  await pick("obf");
  await pick("Start Server");
  await row("Activity", /session: .*code/i).waitFor();
  await palette("MCP: List Servers");
  await pick("obf");
  await pick("Show Output");
  await see(".part.panel .view-lines", /Discovered\s[2-9]\stools/);
  await shot("mcp");

  await palette("obf-sidecar: Turn Safe Mode On");
  await see(".statusbar-item.error-kind", "SAFE MODE");
  assert.match(cli("list", "mcp"), /db +claude-code +\w+ +unavailable/);
  await page.locator(".statusbar-item", { hasText: "SAFE MODE" }).click();
  await see(".quick-input-list", "Turn safe mode off");
  await shot("safe");
  await pick("Turn safe mode off");
  await status(/^obf-sidecar\. 1 awaits/);
}

async function severalFolders() {
  const workspace = path.join(root, "../both.code-workspace");
  const settings = { "obf-sidecar.path": path.join(root, "planted") };
  fs.writeFileSync(workspace, JSON.stringify({ folders: [{ path: root }, { path: "blog" }], settings }));
  cli("-C", "../blog", "safe-mode", "on");
  await page.addLocatorHandler(page.getByRole("button", { name: /Yes, I trust/ }), (yes) => yes.click());
  // In a browser, VS Code now and then loses the folders of a workspace file that it has not seen before.
  for (let tries = 1; ; tries++) {
    await page.goto(`${url}?workspace=${encodeURIComponent(workspace)}`);
    const trusted = page.locator(".statusbar").getByLabel(/my café\. 1 awaits approval$/).first();
    const opened = await trusted.waitFor({ timeout: 15_000 * tries }).then(() => true, () => false);
    if (opened && (await page.getByRole("heading", { name: "No Folder Opened" }).count()) === 0) {
      break;
    }
    assert(tries < 4, "the workspace does not open");
  }
  await palette("obf-sidecar: Focus on Assets View");
  await row("Assets", "my café").click();
  await row("Assets", "$(bug) post").click();
  await status(/blog\. Safe mode is on/);
  await palette("obf-sidecar: Find an Asset");
  await see(".quick-input-list", /\(bug\) post/);
  await shot("folders");
}

try {
  // A workspace must never choose the binary.
  fs.writeFileSync("planted", '#!/bin/sh\ntouch "$HOME/planted-ran"\n', { mode: 0o755 });
  fs.mkdirSync(".vscode");
  fs.writeFileSync(".vscode/settings.json", JSON.stringify({ "obf-sidecar.path": path.join(root, "planted") }));
  await untrusted();
  await decide();
  await use();
  await severalFolders();
  assert(!fs.existsSync(path.join(process.env.HOME, "planted-ran")));
} catch (error) {
  await shot("failure");
  process.stderr.write(await page.locator("body").ariaSnapshot());
  throw error;
} finally {
  await browser.close();
}
