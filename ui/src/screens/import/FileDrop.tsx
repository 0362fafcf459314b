import { listen, TauriEvent } from "@tauri-apps/api/event";
import { Import } from "lucide-react";
import { useEffect, useState } from "react";
import { isAnyDialogOpen, openDialog } from "../../state/dialog";
import styles from "./Import.module.css";

type Drag = { paths: string[] };

/** Takes a config file dropped anywhere. Tauri gives its path, which places a project's relative paths too. */
export function FileDrop() {
  const [isOver, setIsOver] = useState(false);
  useEffect(() => {
    const listeners = [
      listen<Drag>(TauriEvent.DRAG_ENTER, ({ payload }) => setIsOver(payload.paths.length > 0 && !isAnyDialogOpen())),
      listen(TauriEvent.DRAG_LEAVE, () => setIsOver(false)),
      listen<Drag>(TauriEvent.DRAG_DROP, ({ payload: { paths } }) => {
        setIsOver(false);
        if (paths[0] && !isAnyDialogOpen()) openDialog({ type: "import", origin: { type: "path", path: paths[0] } });
      }),
    ];
    return () => {
      for (const listener of listeners) listener.then((stop) => stop());
    };
  }, []);
  if (!isOver) return null;
  return (
    <div className={styles.dropping} role="status">
      <Import />
      <strong>Drop a config file to see its servers</strong>
    </div>
  );
}
