import * as vscode from "vscode";
import { byFolder, Row } from "./assets";
import type { ActivityNode } from "./protocol";
import type { Server } from "./server";
import { inert } from "./text";

const kept = 500;

const icons: Record<string, vscode.ThemeIcon> = {
  running: new vscode.ThemeIcon("loading~spin"),
  done: new vscode.ThemeIcon("check"),
  failed: new vscode.ThemeIcon("error", new vscode.ThemeColor("list.errorForeground")),
};

/** An ActivityTree shows the newest sessions of every process, and what each has done. */
export class ActivityTree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  /** For each folder that has been looked at, its nodes by key, oldest first. */
  private readonly folders = new Map<string, Promise<Map<string, ActivityNode>>>();

  constructor(private readonly server: Server) {
    server.activity.event(async ({ folder, nodes }) => {
      const known = await this.folders.get(vscode.Uri.parse(folder).toString())?.catch(() => undefined);
      for (const node of nodes) {
        known?.set(node.key, node);
      }
      for (const key of [...(known?.keys() ?? [])].slice(0, -kept)) {
        known?.delete(key);
      }
      this.changed.fire();
    });
    server.changed.event(() => {
      if (server.statuses.size === 0) {
        this.folders.clear();
      }
      this.changed.fire();
    });
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  getChildren(row?: Row): vscode.ProviderResult<Row[]> {
    return row ? row.children?.() : byFolder((folder) => this.roots(folder));
  }

  private async roots(folder: string): Promise<Row[]> {
    if (!this.server.statuses.get(folder)?.counts) {
      return [];
    }
    const loading = this.folders.get(folder) ?? this.server.ask<{ nodes: ActivityNode[] }>("obf.activity", { folder, limit: kept }).then(({ nodes }) => new Map(nodes.map((n) => [n.key, n])));
    this.folders.set(folder, loading);
    const nodes = await loading;
    const sessions = new Map([...nodes.values()].filter((n) => n.kind === "session").map((n) => [n.session, n.key]));
    const below = new Map<string, ActivityNode[]>();
    for (const node of [...nodes.values()].reverse()) {
      const parent = [node.parent, sessions.get(node.session)].find((key) => key !== undefined && key !== node.key && nodes.has(key)) ?? "";
      below.set(parent, [...(below.get(parent) ?? []), node]);
    }
    const rows = (parent: string): Row[] => (below.get(parent) ?? []).map((node) => render(folder, node, below.has(node.key) ? () => rows(node.key) : undefined));
    return rows("");
  }
}

function render(folder: string, node: ActivityNode, parts?: () => Row[]): Row {
  const row = new Row(`${node.kind}: ${node.title}`, `${folder} ${node.key}`, folder);
  const cited = (node.citations ?? []).map((citation, i) => {
    const link = new Row(`${citation.path}:${String(citation.line)}`, `${folder} ${node.key} ${String(i)}`, folder);
    link.iconPath = new vscode.ThemeIcon("go-to-file");
    link.command = { title: "Open", command: "obf.openCitation", arguments: [{ folder, ...citation }] };
    return link;
  });
  if (parts || cited.length > 0) {
    // A row that gains children has to be a new one, or it stays collapsed.
    row.id = `${folder} ${node.key} +`;
    row.branch(undefined, true, () => [...(parts?.() ?? []), ...cited]);
  }
  row.iconPath = node.kind === "session" && node.state === "running" ? new vscode.ThemeIcon("pulse") : (icons[node.state] ?? new vscode.ThemeIcon("circle-slash"));
  row.description = inert(node.detail ?? new Date(node.started / 1000).toLocaleTimeString());
  row.tooltip = inert(`${node.title}: ${node.state}, since ${new Date(node.started / 1000).toLocaleString()}. ${node.detail ?? ""}`);
  return row;
}
