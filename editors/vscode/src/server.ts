import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient, State, WorkDoneProgress, type Middleware } from "vscode-languageclient/node";
import type { ActivityNode, Args, Intent, Notice, Question, Status } from "./protocol";
import { label } from "./text";

/** Returns the program to run. The setting's scope is `machine`, so VS Code takes it from no workspace. */
export function program(context: vscode.ExtensionContext): string {
  const path = vscode.workspace.getConfiguration("obf-sidecar").get<string>("path", "");
  if (path !== "" && !isAbsolute(path)) {
    throw new Error("The setting obf-sidecar.path must be an absolute path.");
  }
  return path || context.asAbsolutePath(process.platform === "win32" ? "bin/obf-sidecar.exe" : "bin/obf-sidecar");
}

/** A Server is the one process of a window, and what it last said of each folder. */
export class Server {
  readonly statuses = new Map<string, Status>();
  readonly changed = new vscode.EventEmitter<void>();
  readonly activity = new vscode.EventEmitter<{ folder: string; nodes: ActivityNode[] }>();
  readonly notices = new vscode.EventEmitter<Notice>();
  /** Takes the commands of code actions and lenses. */
  handle: (intent: Intent) => Promise<void> = () => Promise.resolve();
  /** Says why there is no process. */
  failure = "";

  private readonly log = vscode.window.createOutputChannel("obf-sidecar", { log: true });
  private client?: LanguageClient;
  private starting = Promise.resolve();

  constructor(private readonly context: vscode.ExtensionContext) {}

  restart(): Promise<void> {
    this.starting = this.starting.then(async () => {
      await this.stop();
      try {
        this.failure = "";
        this.client = this.create();
        await this.client.start();
      } catch (error) {
        this.failure = error instanceof Error ? error.message : String(error);
        this.changed.fire();
      }
    });
    return this.starting;
  }

  async stop(): Promise<void> {
    await this.client?.dispose().catch(() => undefined);
    this.client = undefined;
  }

  private create(): LanguageClient {
    const trusted = vscode.workspace.isTrusted;
    const diagnosticsOnly: Middleware = { provideCodeActions: () => [], provideCodeLenses: () => [], executeCommand: () => undefined };
    const deciding: Middleware = {
      executeCommand: (command, [args]) => this.handle({ command, args: (args ?? {}) as Args }),
      provideCodeLenses: async (document, token, next) =>
        (await next(document, token))?.map(({ range, command }) => new vscode.CodeLens(range, command && { ...command, title: label(command.title) })),
    };
    const client = new LanguageClient(
      "obf-sidecar",
      { command: program(this.context), args: trusted ? ["serve"] : ["serve", "--read-only"], options: { cwd: homedir() } },
      {
        // By name, since other extensions give SKILL.md and its like languages of their own.
        documentSelector: [{ scheme: "file", pattern: "**/*.{md,mdc,json,jsonc,toml,rules}" }, { scheme: "file", pattern: "**/{.opencode,opencode}/**/*.{ts,js}" }],
        initializationOptions: { notices: true, confirms: true },
        outputChannel: this.log,
        middleware: trusted ? deciding : diagnosticsOnly,
      },
    );
    client.onDidChangeState(({ newState }) => {
      this.statuses.clear();
      this.failure = newState === State.Stopped ? "The server has stopped." : "";
      this.changed.fire();
    });
    client.onNotification("obf/status", (status: Status) => {
      this.statuses.set(vscode.Uri.parse(status.folder).toString(), status);
      this.changed.fire();
    });
    client.onNotification("obf/changed", () => { this.changed.fire(); });
    client.onNotification("obf/activity", (update: { folder: string; nodes: ActivityNode[] }) => { this.activity.fire(update); });
    client.onNotification("obf/notice", (notice: Notice) => { this.notices.fire(notice); });
    client.onRequest("obf/confirm", async (q: Question) => (await vscode.window.showWarningMessage(label(q.title), { modal: true, detail: q.detail }, "Allow")) === "Allow");
    return client;
  }

  private async running(): Promise<LanguageClient> {
    await this.starting;
    if (!this.client?.isRunning()) {
      throw new Error(`obf-sidecar is not running. ${this.failure}`);
    }
    return this.client;
  }

  /** Returns the answer of a command, for the caller to render. */
  async ask<T>(command: string, args: Args): Promise<T> {
    return (await (await this.running()).sendRequest(ExecuteCommandRequest.type, { command, arguments: [{ ...args, quiet: true }] })) as T;
  }

  /** Sends a command whose result the server shows. One that takes a while gets a notification that can cancel it. */
  async send({ command, args }: Intent): Promise<void> {
    const client = await this.running();
    const workDoneToken = crypto.randomUUID();
    const cancel = new vscode.CancellationTokenSource();
    let progress: vscode.Progress<{ message?: string }> | undefined;
    const reports = client.onProgress(WorkDoneProgress.type, workDoneToken, (value) => progress?.report({ message: label(value.message ?? "") }));
    const done = client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [args], workDoneToken }, cancel.token);
    const timer = setTimeout(() => {
      void vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title: "obf-sidecar", cancellable: true }, (shown, token) => {
        progress = shown;
        token.onCancellationRequested(() => { cancel.cancel(); });
        return done.catch(() => undefined);
      });
    }, 500);
    try {
      await done;
    } catch (error) {
      if (!cancel.token.isCancellationRequested) {
        throw error;
      }
    } finally {
      clearTimeout(timer);
      reports.dispose();
      cancel.dispose();
    }
  }

  showLog(): void {
    this.log.show();
  }
}
