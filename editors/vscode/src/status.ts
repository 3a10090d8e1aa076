import * as vscode from "vscode";
import type { Status } from "./protocol";
import type { Server } from "./server";
import { count, inert } from "./text";

/** A StatusBar shows the folder of the file that was last active. */
export class StatusBar {
  readonly item = vscode.window.createStatusBarItem("obf-sidecar", vscode.StatusBarAlignment.Left, 10);
  private last?: vscode.WorkspaceFolder;

  constructor(private readonly server: Server) {
    this.item.name = "obf-sidecar";
  }

  get folder(): vscode.WorkspaceFolder | undefined {
    const folders = vscode.workspace.workspaceFolders ?? [];
    const uri = vscode.window.activeTextEditor?.document.uri;
    this.last = (uri && vscode.workspace.getWorkspaceFolder(uri)) ?? folders.find((f) => f.uri.toString() === this.last?.uri.toString()) ?? folders[0];
    return this.last;
  }

  render(): void {
    const { item, folder } = this;
    const status = folder && this.server.statuses.get(folder.uri.toString());
    const several = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
    const [parts, lines] = this.describe(status);
    item.text = parts.join("  ");
    item.tooltip = ["obf-sidecar" + (several && folder ? ": " + folder.name : ""), ...lines].map(inert).join("\n");
    item.accessibilityInformation = { label: item.tooltip.replaceAll("\n", ". ") };
    item.command = this.server.failure ? "obf-sidecar.showLog" : vscode.workspace.isTrusted ? "obf-sidecar.menu" : "workbench.trust.manage";
    const alarm = status?.safeMode ? "error" : this.server.failure || status?.problems?.length ? "warning" : undefined;
    item.backgroundColor = alarm && new vscode.ThemeColor(`statusBarItem.${alarm}Background`);

    const setting = vscode.workspace.getConfiguration("obf-sidecar").get<string>("statusBar");
    if (folder && (alarm || setting === "always" || parts.length > 1)) {
      item.show();
    } else {
      item.hide();
    }
    void vscode.commands.executeCommand("setContext", "obf-sidecar.safeMode", status?.safeMode);
  }

  private describe(status?: Status): [parts: string[], lines: string[]] {
    if (this.server.failure) {
      return [["$(debug-disconnect) obf"], [this.server.failure]];
    }
    if (!status?.counts) {
      return status?.problems ? [["$(circle-slash) obf"], status.problems] : [["$(sync~spin) obf"], ["Scanning"]];
    }
    const parts = [status.safeMode ? "$(shield) obf: SAFE MODE" : "$(hubot) obf"];
    const lines = status.safeMode ? ["Safe mode is on: nothing is started in this project"] : [];
    const { errors, warnings, needsApproval, conflicts } = status.counts;
    for (const [n, icon, words] of [
      [errors, "error", count(errors, "error")],
      [warnings, "warning", count(warnings, "warning")],
      [needsApproval, "unverified", count(needsApproval, "awaits approval", "await approval")],
      [conflicts, "git-compare", count(conflicts, "conflict")],
    ] as const) {
      if (n > 0) {
        parts.push(`$(${icon}) ${String(n)}`);
        lines.push(words);
      }
    }
    lines.push(...(status.problems ?? []));
    if (!vscode.workspace.isTrusted) {
      lines.push("Diagnostics only, until you trust this workspace");
    }
    return [parts, lines.length > 0 ? lines : ["Nothing is broken, and nothing waits"]];
  }
}
