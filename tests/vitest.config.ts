import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // These only end a test that hangs, so they leave room for a busy machine.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // The tests mostly wait for other processes, so even two cores keep three workers busy.
    maxWorkers: 3,
    // Every test has its own processes and folders, and shares nothing through modules.
    isolate: false,
  },
});
