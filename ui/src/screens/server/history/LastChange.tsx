import { CircleCheck, Info } from "lucide-react";
import { useState } from "react";
import type { PriceEditView } from "../../../api/generated";
import { useRead } from "../../../api/hooks";
import { ErrorNotice } from "../../../components/Notice";
import { formatCount } from "../../../format/count";
import styles from "./History.module.css";
import { UndoButton, useUndo } from "./UndoButton";

/** The line under the table: a hint until a price changes, then that change and the way back. */
export function LastChange({ server, hint }: { server: string; hint: string }) {
  const [openedAtMs] = useState(Date.now);
  const latest = useRead("price_history", { server, item: null }).data?.[0];
  const edit = latest && latest.at_ms >= openedAtMs ? latest : undefined;
  const undo = useUndo(server);
  const words = edit ? describe(edit) : hint;
  return (
    <>
      <ErrorNotice banner error={undo.id === edit?.id ? undo.error : null} />
      <section className={styles.bar} aria-label="Last change" data-changed={edit !== undefined}>
        {edit ? <CircleCheck /> : <Info />}
        <p role="status" title={words}>
          {words}
        </p>
        {edit && <UndoButton edit={edit} undo={undo} />}
      </section>
    </>
  );
}

function describe({ undoes, items }: PriceEditView): string {
  const [only] = items;
  if (!only || items.length > 1)
    return `${undoes === null ? "Changed" : "Restored"} ${formatCount(items.length)} prices.`;
  return `${undoes === null ? "Saved" : "Restored"} ${only.item.name}: ${only.after}`;
}
