import type { Mode } from "../../../api/generated";
import { useServers } from "../../../api/hooks";
import field from "../../../components/Field.module.css";
import styles from "./Keys.module.css";

type Props = { mode: Mode; ticked: string[]; onChange: (ticked: string[]) => void };

export function ServerPicker({ mode, ticked, onChange }: Props) {
  const servers = useServers().data?.filter((server) => server.mode === mode) ?? [];
  if (servers.length === 0) {
    return (
      <small>No server is in {mode} mode yet. The key will work on those that are, unless they are private.</small>
    );
  }
  return (
    <fieldset className={field.field} aria-label="Servers to admit">
      <span className={field.label}>Servers</span>
      <div className={styles.servers}>
        {servers.map(({ name, private: isPrivate }) => (
          <label key={name} className={styles.server}>
            <input
              type="checkbox"
              checked={ticked.includes(name)}
              onChange={({ target }) =>
                onChange(target.checked ? [...ticked, name] : ticked.filter((other) => other !== name))
              }
            />
            <span className="truncate">{name}</span> {isPrivate && <small>Private</small>}
          </label>
        ))}
      </div>
      <small>
        {ticked.length > 0
          ? "The key works only on the ticked servers."
          : "With none ticked, the key works on every server that is not private."}{" "}
        A private server has to be ticked.
      </small>
    </fieldset>
  );
}
