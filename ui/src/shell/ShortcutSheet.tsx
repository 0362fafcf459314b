import { Button } from "../components/Button";
import { Modal } from "../components/Modal";
import { closeDialog } from "../state/dialog";
import { Keys } from "./Keys";
import styles from "./Shell.module.css";
import { SHORTCUTS } from "./shortcuts";

const BUILT_IN = [
  { label: "Move in a list or a menu", keys: ["↑", "↓"] },
  { label: "Move between tabs", keys: ["←", "→"] },
  { label: "Close or cancel", keys: ["Esc"] },
];

export function ShortcutSheet() {
  return (
    <Modal
      large
      title="Keyboard shortcuts"
      description="Tab reaches everything else."
      actions={<Button type="submit">Done</Button>}
      onSubmit={closeDialog}
      onDismiss={closeDialog}
    >
      <dl className={styles.shortcuts}>
        {[...SHORTCUTS, ...BUILT_IN].map(({ label, keys }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              <Keys keys={keys} />
            </dd>
          </div>
        ))}
      </dl>
    </Modal>
  );
}
