import { useMutation } from "@tanstack/react-query";
import { revealItemInDir } from "@tauri-apps/plugin-opener";
import { CircleCheck, FolderOpen, X } from "lucide-react";
import { useCommand, useRead } from "../../../api/hooks";
import { Button, IconButton, Spinner } from "../../../components/Button";
import { Spacer } from "../../../components/Layout";
import { Meter } from "../../../components/Meter";
import { ErrorNotice } from "../../../components/Notice";
import { formatCount, plural } from "../../../format/count";
import styles from "./Export.module.css";

/** How the latest export is going, until it is dismissed. */
export function ExportStatus() {
  const { data: progress, error } = useRead("export_progress", {});
  const cancel = useCommand("export_cancel");
  const reveal = useMutation({ mutationFn: (path: string) => revealItemInDir(path) });
  if (!progress) return <ErrorNotice banner error={error} />;

  const { path, rows, expected_rows, done, problem } = progress;
  const dismiss = <IconButton small icon={X} label="Dismiss" onClick={() => cancel.mutate({})} />;
  if (problem) {
    const next_step = problem.next_step || "Check that the Downloads folder can be written to, and export again.";
    return <ErrorNotice banner error={{ ...problem, next_step }} action={dismiss} />;
  }
  return (
    <>
      <section className={styles.status} aria-label="Export">
        {done ? <CircleCheck className={styles.done} /> : <Spinner />}
        <span role="status">{done ? `Saved ${plural(rows, "row")} to` : "Exporting to"}</span>
        <code className="truncate" title={path}>
          {path.split(/[\\/]/).at(-1)}
        </code>
        <Spacer />
        {done ? (
          <>
            <Button small icon={FolderOpen} onClick={() => reveal.mutate(path)}>
              Show in folder
            </Button>
            {dismiss}
          </>
        ) : (
          <>
            <small>
              {expected_rows ? `${formatCount(rows)} of ${plural(expected_rows, "row")}` : plural(rows, "row")}
            </small>
            {expected_rows !== null && <Meter part={rows} whole={expected_rows} />}
            <Button small busy={cancel.isPending} onClick={() => cancel.mutate({})}>
              Cancel
            </Button>
          </>
        )}
      </section>
      {reveal.isError && reveal.variables === path && (
        <ErrorNotice banner error={{ message: "The folder could not be shown.", next_step: `Look for ${path}.` }} />
      )}
      <ErrorNotice banner error={cancel.error} />
    </>
  );
}
