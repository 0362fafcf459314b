import { FolderX } from "lucide-react";
import { queryClient } from "../api/cache";
import type { ApiError } from "../api/generated";
import { Button } from "../components/Button";
import { Empty } from "../components/Empty";
import { Row } from "../components/Layout";
import { Prose } from "../components/Prose";
import { openDialog } from "../state/dialog";
import styles from "./Shell.module.css";

/** Stands in for every screen while the data folder cannot be opened. */
export function Unopened({ error }: { error: ApiError }) {
  const actions = (
    <Row>
      <Button onClick={() => queryClient.invalidateQueries()}>Try again</Button>
      <Button variant="primary" onClick={() => openDialog({ type: "restore" })}>
        Restore a backup…
      </Button>
    </Row>
  );
  return (
    <div className={styles.unopened} role="alert">
      <Empty icon={FolderX} title="The data folder cannot be opened" action={actions}>
        <Prose text={`${error.message} ${error.next_step}`} />
      </Empty>
    </div>
  );
}
