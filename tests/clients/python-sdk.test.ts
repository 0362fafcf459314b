import { expect, test } from "vitest";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";
import { ONE_SALE, sellEverything } from "./everything";

test.for(["1.30.0", "2.4.1"])(
  "the Python SDK %s gets an offer, and the result on a plain retry after paying",
  async (sdk) => {
    const { tollbar, url } = await sellEverything();
    const python = testsPath(`.cache/mcp-${sdk}/bin/python`);
    // An empty environment, so that no proxy setting applies.
    const printed = await new Program(python, [testsPath("clients/python/buy.py"), url], { env: {} }).output();

    expect(JSON.parse(printed)).toMatchObject({
      sdk,
      unpaid: { isError: true, content: [{ text: expect.stringContaining("echo costs $0.02. Pay at") }] },
      paid: {
        isError: false,
        content: [{ text: "Echo: hi" }],
        _meta: { "tollbar/receipt": { charged_micros: 20_000 } },
      },
    });
    expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
  },
);
