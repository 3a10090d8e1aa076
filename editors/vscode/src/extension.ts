import * as vscode from "vscode";
import { ActivityTree } from "./activity";
import { AssetTree, type Row } from "./assets";
import { Flows, reported } from "./flows";
import type { Args, Menu } from "./protocol";
import { Reviews, scheme, verbs } from "./review";
import { program, Server } from "./server";
import { StatusBar } from "./status";
import { label } from "./text";

/** The palette's commands that are one of the server's, for the active folder. */
const palette: Record<string, [command: string, args?: Args]> = {
  menu: ["obf.menu"],
  review: ["obf.menu", { topic: "waiting" }],
  conflicts: ["obf.menu", { topic: "conflicts" }],
  approvals: ["obf.menu", { topic: "approved" }],
  find: ["obf.menu", { topic: "assets" }],
  run: ["obf.menu", { topic: "run" }],
  tools: ["obf.menu", { topic: "tools" }],
  imports: ["obf.menu", { topic: "imports" }],
  bind: ["obf.menu", { topic: "models" }],
  preset: ["obf.menu", { topic: "presets" }],
  sources: ["obf.menu", { topic: "sources" }],
  connect: ["obf.menu", { topic: "connect" }],
  settings: ["obf.menu", { topic: "settings" }],
  importServers: ["obf.import", { kind: "mcp" }],
  importHooks: ["obf.import", { kind: "hooks" }],
  importConfig: ["obf.import", { kind: "config" }],
  importConfigEverywhere: ["obf.import", { kind: "config", scope: "user" }],
  resetHooks: ["obf.resetHooks"],
  resetStore: ["obf.resetStore"],
  safeModeOn: ["obf.setSafeMode", { enabled: true }],
  safeModeOff: ["obf.setSafeMode", { enabled: false }],
  trust: ["obf.trust", { enabled: true }],
  distrust: ["obf.trust", { enabled: false }],
  explain: ["obf.explain"],
  showActivity: ["obf.activity"],
  refresh: ["obf.refresh"],
};

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const running = (server = new Server(context));
  const bar = new StatusBar(running);
  const render = (): void => { bar.render(); };
  context.subscriptions.push(
    bar.item,
    running.changed.event(render),
    vscode.window.onDidChangeActiveTextEditor(render),
    vscode.workspace.onDidChangeWorkspaceFolders(({ removed }) => {
      for (const { uri } of removed) {
        running.statuses.delete(uri.toString());
      }
      running.changed.fire();
    }),
    vscode.workspace.onDidChangeConfiguration((e) => {
      if (e.affectsConfiguration("obf-sidecar.path")) {
        void running.restart();
      }
      render();
    }),
    vscode.commands.registerCommand("obf-sidecar.restart", () => running.restart()),
    vscode.commands.registerCommand("obf-sidecar.showLog", () => { running.showLog(); }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => {
      void running.restart();
      offerDecisions(context, running, bar);
    }),
  );
  if (vscode.workspace.isTrusted) {
    offerDecisions(context, running, bar);
  }
  await running.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}

/** Registers all that an untrusted workspace goes without. */
function offerDecisions(context: vscode.ExtensionContext, server: Server, bar: StatusBar): void {
  const reviews = new Reviews();
  const flows = new Flows(server, reviews);
  const folder = (): string | undefined => bar.folder?.uri.toString();
  const ofRow = (row: Row): Args => ({ folder: row.folder, id: row.asset?.id });
  const command = (name: string, run: (row: Row) => unknown): vscode.Disposable => vscode.commands.registerCommand(`obf-sidecar.${name}`, (row: Row) => reported(() => run(row)));
  const tree = new AssetTree(server);
  const assets = vscode.window.createTreeView("obf-sidecar.assets", { treeDataProvider: tree, showCollapseAll: true });
  server.handle = async (intent) => { await flows.run(intent); };

  context.subscriptions.push(
    ...Object.entries(palette).map(([name, [id, args]]) => command(name, () => flows.run({ command: id, args: { ...args, folder: folder() } }))),
    ...verbs.map((verb) => command(verb, () => flows.decide(verb))),
    command("search", async () => {
      const { choices } = await server.ask<Menu>("obf.menu", { folder: folder() });
      await flows.take(choices.find((c) => c.command === "obf.search"), folder());
    }),
    command("asset.approve", (row) => flows.grant(ofRow(row))),
    command("asset.choose", (row) => flows.grant(ofRow(row))),
    command("asset.disable", (row) => flows.toggle(ofRow(row))),
    command("asset.enable", (row) => flows.toggle(ofRow(row))),
    command("asset.more", (row) => flows.run({ command: "obf.menu", args: { ...ofRow(row), topic: "asset" } })),

    assets,
    server.changed.event(() => {
      tree.load().catch(() => undefined); // the status bar says why the server is gone
      const value = [...server.statuses.values()].reduce((sum, { counts }) => sum + (counts ? counts.needsApproval + counts.conflicts : 0), 0);
      assets.badge = { value, tooltip: "Awaiting your decision" };
    }),
    vscode.window.createTreeView("obf-sidecar.activity", { treeDataProvider: new ActivityTree(server), showCollapseAll: true }),

    vscode.workspace.registerTextDocumentContentProvider(scheme, reviews),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => { reviews.forget(uri); }),
    vscode.window.tabGroups.onDidChangeTabs(() => { reviews.updateButtons(); }),
    vscode.window.tabGroups.onDidChangeTabGroups(() => { reviews.updateButtons(); }),

    server.notices.event(async ({ message, actions }) => {
      if (vscode.workspace.getConfiguration("obf-sidecar").get("notices")) {
        await flows.take(await vscode.window.showInformationMessage(label(message), ...actions));
      }
    }),
  );
  offerGateway(context);
}

/** Lets VS Code's own chat use what is approved. VS Code starts the gateway only when it wants tools. */
function offerGateway(context: vscode.ExtensionContext): void {
  const changed = new vscode.EventEmitter<void>();
  context.subscriptions.push(
    vscode.workspace.onDidChangeWorkspaceFolders(() => { changed.fire(); }),
    vscode.workspace.onDidChangeConfiguration((e) => {
      if (e.affectsConfiguration("obf-sidecar")) {
        changed.fire();
      }
    }),
    vscode.lm.registerMcpServerDefinitionProvider("obf-sidecar.gateway", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions: () => {
        const folders = (vscode.workspace.workspaceFolders ?? []).filter((f) => f.uri.scheme === "file");
        return folders
          .filter(() => vscode.workspace.getConfiguration("obf-sidecar").get("gateway"))
          .map((f) => new vscode.McpStdioServerDefinition(folders.length > 1 ? `obf (${f.name})` : "obf", program(context), ["gateway", "-C", f.uri.fsPath]));
      },
    }),
  );
}
