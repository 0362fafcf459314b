import type { UseQueryResult } from "@tanstack/react-query";
import { TriangleAlert } from "lucide-react";
import { useState } from "react";
import type { ImportGroup, ImportOrigin, ImportPreview } from "../../api/generated";
import { useCommand, useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Loaded } from "../../components/Loaded";
import { Modal } from "../../components/Modal";
import { ErrorNotice, Notice } from "../../components/Notice";
import { plural } from "../../format/count";
import { closeDialog, type FilledIn } from "../../state/dialog";
import { navigate } from "../../state/route";
import { Candidate } from "./Candidate";
import { candidatesOf } from "./candidates";
import styles from "./Import.module.css";
import { pickOf, useChoices } from "./useChoices";

type Props = { origin: ImportOrigin; ticked?: string[]; filledIn?: FilledIn };

export function ImportDialog(props: Props) {
  // Frozen, or saving some of the servers would rename and untick the rest.
  const scan = useRead("import_scan", { origin: props.origin }, { frozen: true, gcTime: 0 });
  return <Review {...props} scan={scan} />;
}

function Review({ origin, ticked, filledIn, scan }: Props & { scan: UseQueryResult<ImportPreview> }) {
  const save = useCommand("import_save");
  const choices = useChoices(ticked, filledIn);
  const [saved, setSaved] = useState<string[]>([]);
  const picks = candidatesOf(scan.data)
    .filter((candidate) => choices.of(candidate).ticked && !saved.includes(candidate.id))
    .map((candidate) => pickOf(candidate, choices.of(candidate)));
  const failureOf = (id: string) => save.data?.failures.find((failure) => failure.id === id)?.error ?? null;

  function submit() {
    if (picks.length === 0 || save.isPending) return;
    save.mutate(
      { origin, picks },
      {
        onSuccess: ({ servers, failures }) => {
          const succeeded = picks.filter(({ id }) => failures.every((failure) => failure.id !== id));
          setSaved([...saved, ...succeeded.map(({ id }) => id)]);
          if (servers[0]) navigate({ screen: "servers", server: servers[0].name });
          if (failures.length === 0) closeDialog();
        },
      },
    );
  }

  const actions = (
    <>
      <Button onClick={closeDialog}>{saved.length > 0 ? "Close" : "Cancel"}</Button>
      <Button type="submit" variant="primary" disabled={picks.length === 0} busy={save.isPending}>
        {picks.length > 0 ? `Import ${plural(picks.length, "server")}` : "Import"}
      </Button>
    </>
  );
  return (
    <Modal
      large
      title="Import servers"
      description="Nothing runs until you start it. Type over any value that is not the real one."
      actions={actions}
      onSubmit={submit}
      onDismiss={closeDialog}
    >
      {scan.error ? (
        <ErrorNotice error={scan.error} />
      ) : (
        <div key={scan.status} ref={focusFirst} className={styles.groups}>
          <Loaded query={scan}>
            {({ groups }) =>
              groups.length === 0 ? (
                <Notice tone="neutral">
                  No other program on this computer lists a server. Drop a config file on this window, or paste a
                  command under Add a server.
                </Notice>
              ) : (
                groups.map((group) => (
                  <section key={group.path} className={styles.group} aria-label={group.source}>
                    <Heading group={group} />
                    <ul>
                      {group.servers.map((candidate) => (
                        <Candidate
                          key={candidate.id}
                          candidate={candidate}
                          choice={choices.of(candidate)}
                          saved={saved.includes(candidate.id)}
                          failure={failureOf(candidate.id)}
                          onEdit={(change) => choices.edit(candidate.id, change)}
                        />
                      ))}
                    </ul>
                  </section>
                ))
              )
            }
          </Loaded>
        </div>
      )}
      <ErrorNotice error={save.error} />
    </Modal>
  );
}

// The dialog opens before the list is read, with nothing to focus but Cancel.
function focusFirst(list: HTMLElement | null): void {
  list?.querySelector("input")?.focus();
}

function Heading({ group: { source, path, problems } }: { group: ImportGroup }) {
  return (
    <>
      <div className={styles.source}>
        <h3>{source}</h3>
        {path && path !== source && (
          <small className="truncate" title={path}>
            {path}
          </small>
        )}
      </div>
      {problems.length > 0 && (
        <ul className={styles.problems} aria-label="Problems">
          {[...new Set(problems)].map((problem) => (
            <li key={problem}>
              <TriangleAlert /> {problem}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
