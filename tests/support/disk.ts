import type { Status } from "../../ui/src/api/generated";
import { Program } from "./program";
import type { Tollbar } from "./tollbar";
import { until } from "./until";

/** Makes the writes of `tollbar serve` really fail, through a file size limit. It must be set up before serving. */
export class Disk {
  constructor(private readonly tollbar: Tollbar) {
    // With the limit's signal ignored, a write returns an error, as it does on a full disk.
    tollbar.launcher.push("sh", "-c", `trap '' XFSZ; exec "$@"`, "sh");
  }

  fill(): Promise<string> {
    return this.limitFiles("0");
  }

  /** Returns once Tollbar has noticed, which it does by itself. */
  async free(): Promise<void> {
    await this.limitFiles("unlimited");
    await until("the ledger works again", async () => !(await this.tollbar.json<Status>("status")).ledger_problem);
  }

  private limitFiles(bytes: string): Promise<string> {
    return new Program("prlimit", [`--pid=${this.tollbar.owner.pid}`, `--fsize=${bytes}:`]).output();
  }
}
