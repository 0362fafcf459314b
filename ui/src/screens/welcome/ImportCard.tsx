import { useMutation } from "@tanstack/react-query";
import { FolderOpen, Import, RefreshCw } from "lucide-react";
import { useState } from "react";
import type { ImportCandidate } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { uploadOf } from "../../api/upload";
import { Button } from "../../components/Button";
import { FileButton } from "../../components/FileButton";
import { Loaded } from "../../components/Loaded";
import { ErrorNotice } from "../../components/Notice";
import { formatCount, plural } from "../../format/count";
import { openDialog } from "../../state/dialog";
import { candidatesOf, INSTALLED, tickedAtFirst } from "../import/candidates";
import { FoundList } from "../import/FoundList";
import { WayIn } from "./WayIn";
import styles from "./Welcome.module.css";

export function ImportCard() {
  const scan = useRead("import_scan", { origin: INSTALLED });
  const choose = useMutation({ mutationFn: uploadOf, onSuccess: (origin) => openDialog({ type: "import", origin }) });
  const [ticks, setTicks] = useState<Record<string, boolean>>({});
  const isTicked = (candidate: ImportCandidate) => ticks[candidate.id] ?? tickedAtFirst(candidate);
  const found = candidatesOf(scan.data);
  const ticked = found.filter(isTicked).map(({ id }) => id);
  const lead = found.length > 0 ? `Found ${formatCount(found.length)} on this computer.` : "From the apps you use.";
  return (
    <WayIn
      icon={Import}
      title="Import your servers"
      about={`${lead} Your clients' settings stay as they are.`}
      action={ticked.length > 0 ? `Review ${plural(ticked.length, "server")}` : "Review"}
      onSubmit={scan.data?.groups.length ? () => openDialog({ type: "import", origin: INSTALLED, ticked }) : undefined}
    >
      <Loaded query={scan}>
        {({ groups }) =>
          groups.length > 0 ? (
            <FoundList
              groups={groups}
              isTicked={isTicked}
              onTick={(id, ticked) => setTicks({ ...ticks, [id]: ticked })}
            />
          ) : (
            <div className={styles.nothing}>
              <strong>Drop a config file here</strong>
              <small>
                No servers were found in Claude Desktop, Claude Code, Cursor, VS Code, Windsurf, Zed, Codex or Gemini
                CLI.
              </small>
            </div>
          )
        }
      </Loaded>
      <div className={styles.others}>
        <FileButton icon={FolderOpen} onFile={choose.mutate}>
          Choose a file
        </FileButton>
        <Button variant="quiet" small icon={RefreshCw} onClick={() => scan.refetch()}>
          Look again
        </Button>
      </div>
      <ErrorNotice error={choose.error} />
    </WayIn>
  );
}
