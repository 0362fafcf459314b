import { generateKeyPairSync, verify } from "node:crypto";
import { expect, test } from "vitest";
import { Tollbar } from "../support/tollbar";
import { openWalletShop, startWalletWorld } from "./support/rail";
import { NODE_KEY } from "./support/rpc-node";

const KEY_ID = "organizations/o1/apiKeys/k1";

/** Each as in the file that Coinbase gives. */
const KEYS = {
  EdDSA() {
    const { publicKey, privateKey } = generateKeyPairSync("ed25519");
    const { d, x } = privateKey.export({ format: "jwk" });
    const secret = Buffer.concat([d, x].map((half) => Buffer.from(`${half}`, "base64url"))).toString("base64");
    return { publicKey, hash: null, file: { id: KEY_ID, privateKey: secret }, telltale: secret.slice(0, 40) };
  },
  ES256() {
    const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const pem = `${privateKey.export({ format: "pem", type: "sec1" })}`;
    return { publicKey, hash: "sha256", file: { name: KEY_ID, privateKey: pem }, telltale: `${pem.split("\n")[1]}` };
  },
};

const railWith = (file: object) => ({ flags: ["--coinbase-key"], stdin: JSON.stringify(file) });
const decoded = (part: string) => Buffer.from(part, "base64url");

test.for(["EdDSA", "ES256"] as const)("an %s key signs a token for each request, also after a restart", async (alg) => {
  const { publicKey, hash, file } = KEYS[alg]();
  const { tollbar, stranger, payer, facilitator } = await openWalletShop({ rail: railWith(file) });
  await tollbar.restart();
  expect((await payer.buy(stranger, "echo")).said).toBe("hello");

  const tokens = facilitator.questions.map(({ headers }) => {
    const [header = "", claims = "", signature = ""] = `${headers.authorization}`.replace(/^Bearer /, "").split(".");
    const key = { key: publicKey, dsaEncoding: "ieee-p1363" } as const;
    const isSigned = verify(hash, Buffer.from(`${header}.${claims}`), key, decoded(signature));
    return { isSigned, ...JSON.parse(`${decoded(header)}`), ...JSON.parse(`${decoded(claims)}`) };
  });
  const { host } = new URL(facilitator.url);
  const uris = [`GET ${host}/supported`, `POST ${host}/verify`, `POST ${host}/settle`];
  const common = { isSigned: true, alg, typ: "JWT", kid: KEY_ID, sub: KEY_ID, iss: "cdp" };
  expect(tokens).toMatchObject(uris.map((uri) => ({ ...common, uris: [uri] })));
  expect(tokens.map(({ nbf, exp }) => exp - nbf)).toEqual([120, 120, 120]);
  expect(new Set(tokens.map(({ nonce }) => nonce)).size).toBe(3);
});

test("the key and the node's path appear in no listing, log or reply", async () => {
  const { file, telltale } = KEYS.EdDSA();
  const { tollbar, stranger, payer, facilitator, node, addRail } = await openWalletShop();
  const added = await addRail(tollbar, railWith(file)).output();
  // Failures are where addresses tend to be quoted.
  facilitator.fail("settle", "drops the connection");
  node.isDown = true;
  const { send } = await payer.order(stranger);
  const replies = [(await send()).text, (await send()).text];
  const commands = [["rail", "list"], ["settlements", "--check"], ["feed", "--once"], ["payment", "list"], ["status"]];
  const listings = await Promise.all(
    commands.flatMap((words) => [tollbar.run(...words), tollbar.run("--json", ...words)]),
  );

  const shown = [added, ...replies, ...listings, tollbar.owner.stdout, tollbar.owner.stderr].join("\n");
  expect(shown).toContain(new URL(node.url).origin);
  expect(shown).not.toContain(telltale);
  expect(shown).not.toContain(NODE_KEY);
});

test("a key that cannot be read is refused without being repeated", async () => {
  const { addRail, facilitator } = await startWalletWorld();
  const refused = await addRail(Tollbar.forTest(), railWith({ id: KEY_ID, privateKey: "c2hvcnQ=" })).ended;

  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("Coinbase key") });
  expect(refused.stderr).not.toContain("c2hvcnQ");
  expect(facilitator.questions).toEqual([]);
});
