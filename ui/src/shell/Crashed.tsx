import { TriangleAlert } from "lucide-react";
import { Button } from "../components/Button";
import { Empty } from "../components/Empty";
import styles from "./Shell.module.css";

/** Stands in for a part of the window that failed to draw. */
export function Crashed({ error }: { error: unknown }) {
  return (
    <div className={styles.crashed} role="alert">
      <Empty
        icon={TriangleAlert}
        title="This screen could not be shown"
        action={<Button onClick={() => location.reload()}>Reload the window</Button>}
      >
        Your servers keep selling, and reloading does not stop them. <code>{String(error)}</code>
      </Empty>
    </div>
  );
}
