import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { commandLine, descendants, untilEnded } from "../../support/processes";
import { BOTH_LEVELS, Computer, EVERY_SETTING, FALLBACK } from "./support/computer";

test.for(BOTH_LEVELS)("%s, a confined server that is stopped has time to save its work", async (setting) => {
  const computer = await Computer.start(setting);
  const sold = await computer.publish("sold");
  const saved = `${(await sold.self()).env.HOME}/saved`;
  await sold.must("saveOnSigterm", saved);

  await computer.tollbar.run("server", "stop", "sold");
  expect(readFileSync(saved, "utf8")).toBe("saved");
});

test.for(EVERY_SETTING)("%s, no confined process survives kill -9 of Tollbar", async (setting) => {
  const computer = await Computer.start(setting);
  const sold = await computer.publish("sold");
  // With no variables, nothing marks it as the server's. Only a namespace holds such a process.
  await sold.must("startDaemon", ...(setting === FALLBACK ? [] : [{}]));
  const pids = descendants(computer.tollbar.owner.pid);
  expect(pids.map(commandLine)).toContainEqual(expect.stringContaining("lingering"));

  await computer.tollbar.owner.end("SIGKILL");
  await untilEnded(pids);
});

test("when a sandbox's launcher is killed, its processes end and the server starts again confined", async () => {
  const computer = await Computer.start();
  const sold = await computer.publish("sold");
  await sold.must("startDaemon", {});
  const launchers = descendants(computer.tollbar.owner.pid).filter((pid) => /--run-confined/.test(commandLine(pid)));
  expect(launchers).toHaveLength(1);
  const pids = launchers.flatMap(descendants);

  for (const pid of launchers) process.kill(pid, "SIGKILL");
  await untilEnded(pids);
  expect(await sold.must("list", computer.tollbar.home)).toEqual(["project"]);
});
