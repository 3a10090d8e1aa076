import * as vscode from "vscode";
import type { Args, Candidate, Detail, ImportPlan, Intent, Menu, Offer } from "./protocol";
import type { Reviews } from "./review";
import type { Server } from "./server";
import { inert, label } from "./text";

/** Flows render the answers that VS Code has a widget for. The server shows the others itself. */
export class Flows {
  constructor(
    private readonly server: Server,
    private readonly reviews: Reviews,
  ) {}

  /** Carries an intent out, and reports a refusal. It returns whether there was none. */
  run(intent: Intent): Promise<boolean> {
    return reported(async () => {
      const { command, args } = intent;
      switch (command) {
        case "obf.menu":
          return this.menu(args);
        case "obf.review":
          return this.reviews.show(await this.server.ask<Detail>(command, args), args.folder);
        case "obf.import":
          return this.imports(args);
        case "obf.activity":
          return vscode.commands.executeCommand("obf-sidecar.activity.focus");
        default:
          return this.server.send(intent);
      }
    });
  }

  private async menu(args: Args): Promise<void> {
    const menu = await this.server.ask<Menu>("obf.menu", args);
    if (menu.choices.length === 0) {
      void vscode.window.showInformationMessage(label(menu.empty));
      return;
    }
    await this.take(await pick(menu.title, menu.choices), args.folder);
  }

  /** Asks for what an offer still lacks, and carries it out. */
  async take(offer: Offer | undefined, folder?: string): Promise<void> {
    if (!offer) {
      return;
    }
    const args: Args = { folder, ...offer.args };
    for (const { name, prompt, optional } of offer.inputs ?? []) {
      args[name] = await vscode.window.showInputBox({ title: label(offer.title), prompt: label(prompt), ignoreFocusOut: true, validateInput: (text) => (text || optional ? undefined : "This is needed.") });
      if (args[name] === undefined) {
        return;
      }
    }
    await this.run({ command: offer.command, args });
  }

  /** Decides in the review that is in front, and closes it. */
  async decide(verb: string): Promise<void> {
    const review = this.reviews.active();
    const fitting = review?.decisions.filter((d) => d.command === `obf.${verb}`) ?? [];
    const offer = fitting.length > 1 ? await pick("Where?", fitting) : fitting[0];
    if (review && offer && (await this.run(offer))) {
      await vscode.window.tabGroups.close(review.tab);
    }
  }

  /** Approves or chooses from the tree: in a dialog if that holds the whole review, and else in an editor. */
  async grant(args: Args): Promise<void> {
    const detail = await this.server.ask<Detail>("obf.show", args);
    const offers = detail.decisions.filter((d) => d.command === "obf.approve" || d.command === "obf.choose");
    const text = [detail.review.trim(), ...(detail.notes ?? []), detail.caveat].join("\n\n");
    if (!offers[0] || detail.diff !== undefined || detail.rivals || text.length > 900 || text.split("\n").length > 16) {
      return this.reviews.show(detail, args.folder);
    }
    const buttons = offers.map((offer) => ({ title: offer.args["everywhere"] ? "Approve in All Projects" : "Approve", offer }));
    const chosen = await vscode.window.showInformationMessage(label(offers[0].title) + "?", { modal: true, detail: text }, ...buttons);
    await this.take(chosen?.offer, args.folder);
  }

  /** Switches an asset by the choice that its menu has for that. */
  async toggle(args: Args): Promise<void> {
    const { choices } = await this.server.ask<Menu>("obf.menu", { ...args, topic: "asset" });
    await this.take(choices.find((c) => c.command === "obf.setSourceEnabled"), args.folder);
  }

  private async imports(args: Args): Promise<void> {
    const plan = await this.server.ask<ImportPlan>("obf.import", args);
    const open = plan.candidates.filter((c) => c.disposition === "eligible" || c.disposition === "updatable");
    if (plan.outcome === "applied" || plan.outcome === "unchanged") {
      void vscode.window.showInformationMessage(label(plan.headline));
      return;
    }
    if (open.length === 0) {
      return this.server.send({ command: "obf.import", args: { folder: args.folder, kind: plan.kind } }); // its page gives the reasons
    }
    const items: (vscode.QuickPickItem & { candidate?: Candidate })[] = open.map((c) => ({ ...describe(c), picked: c.selected, candidate: c }));
    const left = plan.candidates.filter((c) => !open.includes(c));
    if (left.length > 0) {
      items.push({ label: "These cannot be imported", kind: vscode.QuickPickItemKind.Separator }, ...left.map((c) => ({ ...describe(c), iconPath: new vscode.ThemeIcon("circle-slash") })));
    }
    const title = plan.outcome === "stale" ? label(plan.headline) : "Import into obf-sidecar";
    const picked = await vscode.window.showQuickPick(items, { title, placeHolder: "The originals stay as they are", canPickMany: true, ignoreFocusOut: true, matchOnDescription: true });
    const chosen = picked?.flatMap((item) => item.candidate ?? []) ?? [];
    if (chosen.length === 0) {
      return;
    }
    const apply: Args = { folder: args.folder, kind: plan.kind, scope: args["scope"], apply: true, fingerprint: plan.fingerprint, candidates: chosen.map((c) => c.id) };
    // The plan's own selection needs no list, and so is not held to a list's limit.
    if (plan.outcome === "preview" && !args["candidates"] && chosen.length > 256 && open.every((c) => c.selected === chosen.includes(c))) {
      delete apply["candidates"];
    }
    if (!chosen.some((c) => c.review)) {
      return this.imports(apply);
    }
    // Importing hooks approves them, so their commands are read first.
    const text = chosen.map((c) => `── The hooks of ${inert(c.name)} ──\n${c.review ?? ""}`).join("\n");
    await this.reviews.showText("hooks", `${text}\n${plan.caveat ?? ""}\n`, [{ title: "Import", command: "obf.import", args: apply }]);
  }
}

function describe(c: Candidate): vscode.QuickPickItem {
  const change = c.field === undefined ? "" : `New: ${c.value ?? ""}. Now: ${c.present ?? "not set"}.`;
  return { label: label(c.field ?? c.name), description: label(`${c.ecosystem} · ${c.path} · ${c.disposition}`), detail: label(c.reason?.message ?? change) || undefined };
}

async function pick(title: string, offers: Offer[]): Promise<Offer | undefined> {
  const items = offers.map((offer) => ({ label: label(offer.title), detail: offer.detail && label(offer.detail), offer }));
  return (await vscode.window.showQuickPick(items, { title: label(title), matchOnDetail: true }))?.offer;
}

export async function reported(work: () => unknown): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    void vscode.window.showErrorMessage(label(error instanceof Error ? error.message : String(error)));
    return false;
  }
}
