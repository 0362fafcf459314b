import { describe, expect, test } from "vitest";
import { buyInSession, buyWithPaymentKey, paidResult, sales, sell } from "../clients/buying";
import { connectSdk1, connectSdk2, HANDSHAKE, STATELESS } from "../clients/connect";
import { Tollbar } from "../support/tollbar";
import {
  HTTP_TRANSPORTS,
  type HttpTransport,
  launchedOnPort,
  SDKS,
  SECRET_HEADER,
  startRemote,
  stdioCommand,
} from "./sdk-servers";

const ADD = { name: "add", arguments: { a: 2, b: 3 } };
const SUM = paidResult("5");

/** Streamable HTTP came after the first revision, and the stateless revision has no HTTP+SSE. */
const BEFORE_STATELESS = {
  stdio: ["2024-11-05", "2025-03-26", "2025-06-18", HANDSHAKE],
  stateful: ["2025-03-26", "2025-06-18", HANDSHAKE],
  stateless: ["2025-03-26", "2025-06-18", HANDSHAKE],
  sse: ["2024-11-05", "2025-03-26", "2025-06-18", HANDSHAKE],
};

const MATRIX = [
  { sdk: SDKS.typescript1, revisions: BEFORE_STATELESS },
  {
    sdk: SDKS.python1,
    revisions: { stdio: ["2024-11-05", HANDSHAKE], stateful: [HANDSHAKE], stateless: [HANDSHAKE], sse: ["2024-11-05"] },
  },
  {
    sdk: SDKS.python2,
    revisions: { stdio: [STATELESS], stateful: [STATELESS], stateless: [STATELESS], sse: [HANDSHAKE] },
  },
];

async function expectSalesToBothEras(adding: string[], spoken: string) {
  const { tollbar, url, revision } = await sell(adding);

  expect(await revision()).toBe(spoken);
  expect(await buyInSession(await connectSdk1(url), ADD)).toMatchObject(SUM);
  expect(await buyWithPaymentKey(await connectSdk2(url, STATELESS), ADD)).toMatchObject(SUM);
  expect(await tollbar.earnings()).toMatchObject(sales(2));
}

for (const { sdk, revisions } of MATRIX) {
  describe(`a server on the ${sdk.name}`, () => {
    test.for(revisions.stdio)("sells to clients of both eras over stdio in %s", (revision) =>
      expectSalesToBothEras(["--", ...stdioCommand(sdk, revision)], revision),
    );

    test("sells to clients of both eras when it is launched to listen on a port", () =>
      expectSalesToBothEras(launchedOnPort(sdk), sdk.newestRevision));

    for (const [transport, name] of Object.entries(HTTP_TRANSPORTS) as [HttpTransport, string][]) {
      test.for(revisions[transport])(`sells to clients of both eras over ${name} in %s`, async (revision) => {
        const remote = await startRemote(sdk, transport, revision);
        await expectSalesToBothEras(["--url", remote.url, ...SECRET_HEADER], revision);
      });

      test(`restarts between two calls over ${name}, unnoticed by the buyer`, async () => {
        const remote = await startRemote(sdk, transport);
        const { tollbar, url } = await sell(["--url", remote.url, ...SECRET_HEADER]);
        const client = await connectSdk1(url);
        expect(await buyInSession(client, ADD)).toMatchObject(SUM);
        await remote.restart();

        expect(await client.callTool(ADD)).toMatchObject(SUM);
        expect(await tollbar.earnings()).toMatchObject(sales(2));
      });
    }

    // So each sale over HTTP above shows that the header arrived.
    test("cannot be added without its secret header", async () => {
      const { url } = await startRemote(sdk, "stateful");
      const { code, stderr } = await Tollbar.forTest().attempt("server", "add", "remote", "--url", url);

      expect(code).toBe(1);
      expect(stderr).toContain("401");
    });
  });
}
