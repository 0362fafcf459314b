import { expect, test } from "vitest";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";
import { HANDSHAKE, STATELESS } from "./connect";
import { ONE_SALE, PAID, sellEverything } from "./everything";
import { PYTHON_SDKS, pythonWithSdk } from "./installed";

test.for([
  [1, "tool", "handshake"],
  [1, "tool", "sse"],
  [1, "prompt", "handshake"],
  [1, "resource", "handshake"],
  [2, "tool", "handshake"],
  [2, "tool", "stateless"],
  [2, "prompt", "stateless"],
  [2, "resource", "handshake"],
] as const)("the Python SDK %i gets an offer for a %s, pays, and gets it (%s)", async ([sdk, kind, way]) => {
  const { tollbar, url } = await sellEverything();
  const args = [testsPath("clients/python/buy.py"), url, way, kind];
  // An empty environment, so that no proxy setting applies.
  const printed = await new Program(pythonWithSdk(sdk), args, { env: {} }).output();

  expect(JSON.parse(printed)).toMatchObject({
    sdk: PYTHON_SDKS[sdk],
    revision: way === "stateless" ? STATELESS : HANDSHAKE,
    sentence: expect.stringContaining("costs $0.02. Pay at"),
    paid: PAID[kind],
  });
  expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
});
