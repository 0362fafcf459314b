import type { Item, ItemEditView, PriceEditView } from "../../../api/generated";
import { useRead } from "../../../api/hooks";
import { Badge } from "../../../components/Badge";
import { WrappedName } from "../../../components/ItemName";
import { keyOf } from "../../../components/kinds";
import { Row, Spacer } from "../../../components/Layout";
import { Loaded } from "../../../components/Loaded";
import { ErrorNotice } from "../../../components/Notice";
import { Pane } from "../../../components/Pane";
import { formatCount } from "../../../format/count";
import { formatMoment } from "../../../format/time";
import { Summary } from "../plan/Summary";
import styles from "./History.module.css";
import { UndoButton, useUndo } from "./UndoButton";

const OPEN_ITEMS = 3;

type Props = { server: string; item: Item | null; onClose: () => void };

export function HistoryPane({ server, item, onClose }: Props) {
  const history = useRead("price_history", { server, item });
  const undo = useUndo(server);
  return (
    <Pane
      label="Price history"
      title={<h2>Price history</h2>}
      summary={
        <>
          Changes to <code>{item?.name ?? server}</code>, newest first.
        </>
      }
      footer={<small>A change can be undone while all the prices it set are still in force.</small>}
      onClose={onClose}
    >
      <Loaded query={history}>
        {(edits) => (
          <ol>
            {edits.map((edit) => (
              <li key={edit.id} className={styles.edit}>
                <Row className={styles.when}>
                  <time>{formatMoment(edit.at_ms)}</time>
                  {edit.undoes !== null && <Badge tone="neutral">Restored</Badge>}
                  <Spacer />
                  <UndoButton edit={edit} undo={undo} />
                </Row>
                <Changes edit={edit} />
                {undo.id === edit.id && <ErrorNotice error={undo.error} />}
              </li>
            ))}
            {edits.length === 0 && <li className={styles.edit}>No price has been changed yet.</li>}
          </ol>
        )}
      </Loaded>
    </Pane>
  );
}

function Changes({ edit: { items } }: { edit: PriceEditView }) {
  const rest = items.slice(OPEN_ITEMS);
  return (
    <>
      {items.slice(0, OPEN_ITEMS).map(change)}
      {rest.length > 0 && (
        <details className={styles.rest}>
          <summary>{formatCount(rest.length)} more</summary>
          {rest.map(change)}
        </details>
      )}
    </>
  );
}

function change({ item, before, after }: ItemEditView) {
  return (
    <div key={keyOf(item)} className={styles.change}>
      <WrappedName name={item.name} />
      <p>
        <Summary>{after}</Summary>
      </p>
      <small>Was: {before}</small>
    </div>
  );
}
