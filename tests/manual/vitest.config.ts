import { defineConfig } from "vitest/config";

// `make screenshots` runs this. The file's ending keeps it out of `make test`.
export default defineConfig({
  test: { include: ["manual/*.shoot.ts"], testTimeout: 600_000, hookTimeout: 60_000 },
});
