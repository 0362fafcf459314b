import { configDefaults, defineConfig } from "vitest/config";

const CONFORMANCE = "conformance/*.test.ts";

export default defineConfig({
  test: {
    // These only end a test that hangs, so they leave room for a busy machine.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Every test has its own processes and folders, and shares nothing through modules.
    isolate: false,
    projects: [
      {
        extends: true,
        // The tests mostly wait for other processes, so even two cores keep three workers busy.
        test: { name: "black-box", exclude: [...configDefaults.exclude, ".cache", CONFORMANCE], maxWorkers: 3 },
      },
      {
        extends: true,
        // Some of the suite's checks wait only half a second, so it runs last and alone.
        test: {
          name: "conformance",
          include: [CONFORMANCE],
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
          testTimeout: 180_000,
        },
      },
    ],
  },
});
