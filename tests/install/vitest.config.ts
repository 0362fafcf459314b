import { defineConfig } from "vitest/config";

// `make install-check` runs these on installed binaries. Their ending keeps them out of `make test`.
export default defineConfig({
  test: { include: ["install/*.check.ts"], testTimeout: 60_000, hookTimeout: 60_000 },
});
