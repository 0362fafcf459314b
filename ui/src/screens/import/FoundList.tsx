import { TriangleAlert } from "lucide-react";
import type { ImportCandidate, ImportGroup } from "../../api/generated";
import { plural } from "../../format/count";
import { baseName } from "./candidates";
import styles from "./Import.module.css";

type Props = {
  groups: ImportGroup[];
  isTicked: (candidate: ImportCandidate) => boolean;
  onTick: (id: string, ticked: boolean) => void;
};

/** A line for each server that was found. The dialog has the rest. */
export function FoundList({ groups, isTicked, onTick }: Props) {
  return (
    <div className={styles.found}>
      {groups.map(({ source, path, servers, problems }) => (
        <fieldset key={path} className={styles.group} aria-label={source}>
          <div className={styles.source}>
            <h3>{source}</h3>
            {path && (
              <small className="truncate" title={path}>
                {baseName(path)}
              </small>
            )}
          </div>
          {servers.map((server) => (
            <label key={server.id} className={styles.brief} title={server.skip_reason ?? undefined}>
              <input type="checkbox" checked={isTicked(server)} onChange={() => onTick(server.id, !isTicked(server))} />
              <code className="truncate">{server.name}</code>
              <small className="truncate">{gist(server)}</small>
            </label>
          ))}
          {problems.length > 0 && (
            <ul className={styles.problems}>
              <li title={problems.join("\n")}>
                <TriangleAlert /> {plural(problems.length, "problem")} in this file
              </li>
            </ul>
          )}
        </fieldset>
      ))}
    </div>
  );
}

function gist({ skip_reason, variables, command }: ImportCandidate): string {
  const needed = variables.filter(({ required }) => required).length;
  if (skip_reason) return skip_reason;
  if (needed > 0) return `Needs ${plural(needed, "value")}`;
  return command === null ? "Remote" : baseName(command);
}
