import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonOf } from "../sign-in/support/app";
import { Person } from "../sign-in/support/person";
import { shopWithApp } from "../sign-in/support/shop";
import { send } from "../support/http";
import { testsPath } from "../support/paths";
import { type Check, startSuite } from "./suite";

test("the suite's scenarios for an authorization server pass", async () => {
  const { tollbar, app } = await shopWithApp();
  const registered = await app.register({ redirect_uris: ["http://127.0.0.1/callback"] });
  const { client_id } = jsonOf<{ client_id: string }>(registered);
  const results = tollbar.folder("results");
  const args = ["authorization", "--url", app.metadata.issuer, "--client-id", client_id, "--resource", app.resource];
  const suite = startSuite(args, results, { NODE_OPTIONS: `--require "${testsPath("conformance/any-port.cjs")}"` });

  const [, consentUrl = ""] = await suite.printed(/^(http:\S+\/authorize\?\S+)\n/m);
  const [, port = ""] = await suite.printed(/listening on port (\d+)\./);
  await send(Object.assign(await new Person().allow(consentUrl), { port }).href);
  await suite.output();

  const checks = readdirSync(results).flatMap((folder): Check[] =>
    JSON.parse(readFileSync(join(results, folder, "checks.json"), "utf8")),
  );
  expect(checks.filter(({ status }) => status !== "SUCCESS")).toEqual([]);
  expect(checks.map(({ id }) => id)).toEqual(expect.arrayContaining(["authorization-code-grant"]));
  expect(checks).toHaveLength(3);
});
