import { expect, test } from "vitest";
import { z } from "zod";
import { publishServer } from "../support/publish";
import { openShop } from "../support/shop";
import type { Tollbar } from "../support/tollbar";

const header = z.strictObject({
  name: z.string(),
  description: z.string(),
  isRequired: z.boolean(),
  isSecret: z.boolean(),
});

/** What the registry's 2025-12-11 schema asks of the fields that Tollbar writes. A new field must be checked against it. */
const entry = z.strictObject({
  $schema: z.literal("https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"),
  name: z
    .string()
    .max(200)
    .regex(/^[a-z\d.-]+\/[\w.-]+$/i),
  description: z.string().refine((text) => text !== "" && [...text].length <= 100),
  version: z
    .string()
    .max(255)
    .regex(/^[^^~<>=*x]+$/),
  websiteUrl: z.url().optional(),
  remotes: z.tuple([z.strictObject({ type: z.literal("streamable-http"), url: z.url(), headers: z.array(header) })]),
});

async function serverJson(tollbar: Tollbar) {
  return entry.parse(JSON.parse(await tollbar.run("publish", "server-json", "shop")));
}

async function publishedAt(address: string): Promise<Tollbar> {
  const { tollbar } = await openShop();
  await tollbar.run("publish", "address", address, "--port", "0");
  await publishServer(tollbar, "shop");
  return tollbar;
}

test("server.json meets the registry's schema, and asks for a key only where strangers cannot get one", async () => {
  const tollbar = await publishedAt("https://mcp.tollbar.test:8443");
  const inTestMode = await serverJson(tollbar);
  expect(inTestMode).not.toHaveProperty("websiteUrl");
  expect(inTestMode.remotes[0].headers).toMatchObject([{ name: "Authorization", isRequired: true, isSecret: true }]);

  await tollbar.run("server", "mode", "shop", "live");
  expect(await serverJson(tollbar)).toMatchObject({
    name: "test.tollbar.mcp/shop",
    version: "1.0.0",
    websiteUrl: "https://mcp.tollbar.test:8443/s/shop",
    remotes: [{ url: "https://mcp.tollbar.test:8443/mcp/shop", headers: [{ isRequired: false }] }],
  });
});

test("the longest tagline fits as the description, and an empty one is not used", async () => {
  const tollbar = await publishedAt("https://mcp.tollbar.test");
  await tollbar.run("seller", "--tagline", "é".repeat(100));
  expect((await serverJson(tollbar)).description).toBe("é".repeat(100));

  await tollbar.run("seller", "--tagline", "");
  expect((await serverJson(tollbar)).description).toBe("shop, paid for by the call");
});

test.each(["http://mcp.tollbar.test", "https://127.0.0.1", "https://my_host.tollbar.test"])(
  "there is no server.json for %s, which the registry could not name",
  async (address) => {
    const tollbar = await publishedAt(address);

    expect(await tollbar.refusal("publish", "server-json", "shop")).toContain("lasting https address");
  },
);
