// Stands in for @opencode-ai/plugin where that is not installed.

import { z } from "./zod.ts";

export function tool<T>(definition: T): T {
  return definition;
}
tool.schema = z;
