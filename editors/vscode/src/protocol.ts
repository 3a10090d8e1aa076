// The shapes that the server sends, as far as they are rendered. docs/editors.md describes them.

export type Args = Record<string, unknown> & { folder?: string };

export interface Intent {
  command: string;
  args: Args;
}

export interface Offer extends Intent {
  title: string;
  detail?: string;
  inputs?: { name: string; prompt: string; optional?: boolean }[];
}

export interface Menu {
  title: string;
  empty: string;
  choices: Offer[];
}

export interface Status {
  folder: string;
  state: "scanning" | "ready" | "unsupported";
  safeMode: boolean;
  trusted: boolean;
  counts?: { errors: number; warnings: number; needsApproval: number; conflicts: number };
  agents: { ecosystem: string; title: string }[];
  problems?: string[];
}

export interface Notice {
  message: string;
  actions: Offer[];
}

export interface Asset {
  id: string;
  ecosystem: string;
  kind: string;
  name: string;
  scope: string;
  path: string;
  line: number;
  native: string;
  state: string;
  runtime?: string;
  reasons: { code: string; message: string }[];
}

export interface Detail {
  asset: Asset;
  agent: string;
  sources: string[];
  review: string;
  diff?: string;
  approved?: string;
  caveat: string;
  uncovered?: string[];
  notes?: string[];
  rivals?: { asset: Asset; agent: string; review: string }[];
  decisions: Offer[];
}

export interface Candidate {
  id: string;
  name: string;
  ecosystem: string;
  path: string;
  disposition: string;
  reason?: { message: string };
  selected: boolean;
  field?: string;
  value?: string;
  present?: string;
  review?: string;
}

export interface ImportPlan {
  kind: string;
  outcome: "preview" | "applied" | "unchanged" | "stale";
  headline: string;
  caveat?: string;
  fingerprint: string;
  candidates: Candidate[];
}

export interface Citation {
  path: string;
  line: number;
  endLine: number;
}

export interface ActivityNode {
  key: string;
  parent?: string;
  session: string;
  kind: string;
  title: string;
  state: string;
  detail?: string;
  started: number;
  updated: number;
  citations?: Citation[];
}

export interface Question {
  title: string;
  detail?: string;
}
