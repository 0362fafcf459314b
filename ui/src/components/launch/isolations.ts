import type { Isolation } from "../../api/generated";
import type { Option } from "../Field";

type Explained = Option<Isolation> & { about: string };

const SHARED_LIMIT =
  "Fastest, but its logs and its questions to a buyer are dropped, unless it speaks the newest MCP revision.";

/** A remote server has connections where others have processes, and cannot be run once for each buyer. */
export function isolationsFor(isRemote: boolean): Explained[] {
  const [one, many] = isRemote ? ["connection", "connections"] : ["process", "processes"];
  const all: Explained[] = [
    { value: "shared", label: "Shared", about: `One ${one} answers everyone. ${SHARED_LIMIT}` },
    {
      value: "exclusive",
      label: "Exclusive",
      about: `A pool of ${many}, each taking one call at a time, so logs and questions reach the buyer. Buyers take turns on the same ${many}.`,
    },
    {
      value: "per-buyer",
      label: "Per buyer",
      about:
        "Each buyer gets a process and a folder. Write {buyer_dir} in an argument or variable to name that folder.",
    },
  ];
  return all.filter(({ value }) => !isRemote || value !== "per-buyer");
}
