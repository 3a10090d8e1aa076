import * as vscode from "vscode";
import type { Asset } from "./protocol";
import type { Server } from "./server";
import { inert } from "./text";

const kinds: Record<string, [title: string, icon: string]> = {
  instruction: ["Instructions", "book"],
  skill: ["Skills", "mortar-board"],
  command: ["Commands", "terminal"],
  agent: ["Agents", "hubot"],
  mcp: ["Servers", "plug"],
  tool: ["Tools", "tools"],
  hook: ["Hooks", "zap"],
  reference: ["References", "references"],
};

const states: Record<string, [icon: string, color?: string]> = {
  applied: ["check", "testing.iconPassed"],
  available: ["pass", "testing.iconPassed"],
  "needs-approval": ["unverified", "list.warningForeground"],
  conflict: ["git-compare", "list.warningForeground"],
  "previous-version": ["history", "list.warningForeground"],
  stale: ["history", "list.warningForeground"],
  limited: ["circle-slash"],
  disabled: ["circle-slash", "disabledForeground"],
  unavailable: ["debug-disconnect"],
};

/** A Row is a folder, an agent, a kind or an asset. */
export class Row extends vscode.TreeItem {
  children?: () => Row[] | Promise<Row[]>;

  constructor(
    title: string,
    id: string,
    readonly folder: string,
    readonly asset?: Asset,
  ) {
    super(inert(title));
    this.id = id;
  }

  branch(icon: string | undefined, open: boolean, children: Row["children"]): this {
    this.iconPath = icon === undefined ? undefined : new vscode.ThemeIcon(icon);
    this.collapsibleState = open ? vscode.TreeItemCollapsibleState.Expanded : vscode.TreeItemCollapsibleState.Collapsed;
    this.children = children;
    return this;
  }
}

/** Returns the rows of the only folder, or else a row for each. */
export function byFolder(rows: (folder: string) => Row[] | Promise<Row[]>): Row[] | Promise<Row[]> {
  const folders = (vscode.workspace.workspaceFolders ?? []).filter((f) => f.uri.scheme === "file");
  if (folders.length === 1 && folders[0]) {
    return rows(folders[0].uri.toString());
  }
  return folders.map(({ name, uri }) => new Row(name, uri.toString(), uri.toString()).branch("root-folder", true, () => rows(uri.toString())));
}

export class AssetTree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private listings = new Map<string, Asset[]>();
  private loads = 0;

  constructor(private readonly server: Server) {}

  /** Redraws only once all is here, and only if it differs: VS Code loses a click that comes during a redraw. */
  async load(): Promise<void> {
    const mine = ++this.loads;
    const listings = new Map<string, Asset[]>();
    for (const [folder, { counts }] of [...this.server.statuses]) {
      if (counts) {
        listings.set(folder, (await this.server.ask<{ assets: Asset[] }>("obf.list", { folder })).assets);
      }
    }
    if (mine === this.loads && JSON.stringify([...listings]) !== JSON.stringify([...this.listings])) {
      this.listings = listings;
      this.changed.fire();
    }
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  getChildren(row?: Row): vscode.ProviderResult<Row[]> {
    return row ? row.children?.() : byFolder((folder) => this.agents(folder));
  }

  private agents(folder: string): Row[] {
    const assets = this.listings.get(folder) ?? [];
    return (this.server.statuses.get(folder)?.agents ?? []).flatMap(({ ecosystem, title }) => {
      const own = assets.filter((a) => a.ecosystem === ecosystem);
      const id = `${folder} ${ecosystem}`;
      const ofKind = (kind: string): Row => {
        const all = own.filter((a) => a.kind === kind);
        const waiting = all.filter((a) => a.state === "needs-approval" || a.state === "conflict").length;
        const [name, icon] = kinds[kind] ?? ["Declarations", "symbol-misc"];
        const row = new Row(name, `${id} ${kind}`, folder).branch(icon, all.length <= 10, () => all.map((a) => leaf(folder, title, a)));
        row.description = waiting > 0 ? `${String(waiting)} of ${String(all.length)} waiting` : String(all.length);
        return row;
      };
      return own.length === 0 ? [] : new Row(title, id, folder).branch(undefined, true, () => [...new Set(own.map((a) => a.kind))].map(ofKind));
    });
  }
}

function leaf(folder: string, agent: string, asset: Asset): Row {
  const row = new Row(asset.name, `${folder} ${asset.id}`, folder, asset);
  const [icon, color] = asset.runtime === "failed" || ["invalid", "misplaced", "blocked"].includes(asset.native) ? ["error", "list.errorForeground"] : (states[asset.state] ?? ["circle-small"]);
  row.iconPath = new vscode.ThemeIcon(icon, color === undefined ? undefined : new vscode.ThemeColor(color));
  const words = [asset.native === "loads" ? "" : asset.native, asset.runtime === undefined || asset.runtime === "idle" ? asset.state : asset.runtime, asset.scope === "user" ? "yours" : ""];
  row.description = words.filter((word) => !["", "applied", "discovered"].includes(word)).join(", ").replaceAll("-", " ");
  row.tooltip = [`${asset.path}:${String(asset.line)}`, `${agent}: ${asset.native}. obf-sidecar: ${asset.state}.`, ...asset.reasons.map((r) => r.message)].map(inert).join("\n");
  row.contextValue = "asset " + (asset.reasons.some((r) => r.code === "suppressed") ? "suppressed" : asset.state);
  row.command = { title: "Go to the definition", command: "obf.reveal", arguments: [{ folder, id: asset.id }] };
  return row;
}
