import * as vscode from "vscode";
import type { Detail, Offer } from "./protocol";
import { inert } from "./text";

export const scheme = "obf-review";

/** Reviews are read-only documents. Each keeps the decisions that are bound to exactly the text it shows. */
export class Reviews implements vscode.TextDocumentContentProvider {
  private readonly pages = new Map<string, { text: string; decisions: Offer[] }>();

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.pages.get(uri.query)?.text ?? "This review has ended. Open it again.";
  }

  forget(uri: vscode.Uri): void {
    if (uri.scheme === scheme) {
      this.pages.delete(uri.query);
    }
  }

  private add(name: string, text: string, decisions: Offer[]): vscode.Uri {
    const query = crypto.randomUUID();
    this.pages.set(query, { text, decisions });
    return vscode.Uri.from({ scheme, path: `/${name.replaceAll("/", " ")}.obf-review`, query });
  }

  async showText(name: string, text: string, decisions: Offer[]): Promise<void> {
    await vscode.window.showTextDocument(this.add(name, text, decisions), { preview: false });
  }

  /** Shows what has changed since the last approval, or how a rival differs, or else just the review. */
  async show(detail: Detail, folder?: string): Promise<void> {
    const { asset, rivals = [] } = detail;
    const name = inert(asset.name);
    const decisions = detail.decisions.map((d) => ({ ...d, args: { ...d.args, folder } }));
    const rival = detail.diff === undefined ? rivals[0] : undefined;
    const about = section("Good to know", [
      ...(rival ? [`This is ${detail.agent}'s. The lines that show as removed are ${rival.agent}'s, in ${rival.asset.path}.`] : []),
      ...asset.reasons.map((r) => r.message),
      ...(detail.diff !== undefined && detail.approved === detail.review ? [detail.diff.trim()] : []),
      ...(detail.notes ?? []),
      ...rivals.filter((r) => r !== rival).map((r) => `${r.agent} defines it otherwise, in ${r.asset.path}.`),
    ]) + section("Defined in", detail.sources) + section("Can change without a new approval", detail.uncovered ?? []) + section("What it does not do", [detail.caveat]);
    const before = rival?.review ?? detail.approved;
    if (before === undefined) {
      return this.showText(name, detail.review + about, decisions);
    }
    const title = rival ? `${name} (${rival.agent} ↔ ${detail.agent})` : `${name} (approved ↔ now)`;
    await vscode.commands.executeCommand("vscode.diff", this.add(name, before + about, []), this.add(name, detail.review + about, decisions), title, { preview: false });
  }

  /** Returns the active tab, if it is a review, with what can be decided in it. */
  active(): { tab: vscode.Tab; decisions: Offer[] } | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    const uri = tab?.input instanceof vscode.TabInputTextDiff ? tab.input.modified : tab?.input instanceof vscode.TabInputText ? tab.input.uri : undefined;
    const page = uri?.scheme === scheme ? this.pages.get(uri.query) : undefined;
    return tab && page && { tab, decisions: page.decisions };
  }

  /** Tells the title bar which buttons to show. */
  updateButtons(): void {
    const commands = this.active()?.decisions.map((d) => d.command) ?? [];
    for (const verb of verbs) {
      void vscode.commands.executeCommand("setContext", `obf-sidecar.can.${verb}`, commands.includes(`obf.${verb}`));
    }
  }
}

export const verbs = ["approve", "choose", "import", "reject", "revoke"];

function section(heading: string, lines: string[]): string {
  return lines.length === 0 ? "" : `\n── ${heading} ──\n${lines.map((line) => `• ${inert(line)}\n`).join("")}`;
}
