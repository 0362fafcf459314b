import { expect, test } from "vitest";
import { buyInSession, CHARGED, sales, sell, textOf } from "../clients/buying";
import { connectSdk1 } from "../clients/connect";
import { testsPath } from "../support/paths";

/** Keeps uv to the wheels and the Python that `make test` put there. Its cache goes in the test's home folder. */
const OFFLINE = [
  "UV_OFFLINE=1",
  "UV_NO_CONFIG=1",
  `UV_FIND_LINKS=${testsPath(".cache/uv/wheels")}`,
  `UV_PYTHON=${testsPath(".cache/uv/bin/python")}`,
].flatMap((variable) => ["--env", variable]);

test("a Python server started by uvx sells a call", async () => {
  const { tollbar, url } = await sell([...OFFLINE, "--", testsPath(".cache/uv/bin/uvx"), "mcp-server-time"]);
  const noonToTokyo = { source_timezone: "UTC", time: "12:00", target_timezone: "Asia/Tokyo" };
  const result = await buyInSession(await connectSdk1(url), { name: "convert_time", arguments: noonToTokyo });

  expect(result).toMatchObject(CHARGED);
  expect(textOf(result)).toContain("T21:00:00+09:00");
  expect(await tollbar.earnings()).toMatchObject(sales(1));
});
