import { Button } from "../../components/Button";
import { plural } from "../../format/count";
import styles from "./Feed.module.css";
import type { Listing } from "./useOlder";

/** Says how many calls the list leaves out, and leads to them. */
export function ListFooter({ listing, onOlder }: { listing: Listing; onOlder: () => void }) {
  const { skipped, hasAllRecent, hasMoreOnFile, isLoading } = listing;
  const hasOlder = hasAllRecent ? hasMoreOnFile : skipped !== 0;
  if (!skipped && !hasOlder) return null;
  return (
    <section className={styles.footer} aria-label="Calls left out">
      <small className="truncate">
        {skipped ? (
          <>
            <strong className={styles.leftOut}>
              {hasAllRecent ? `${plural(skipped, "call")} skipped.` : `${plural(skipped, "older call")} not shown.`}
            </strong>{" "}
            <span className={styles.roomy}>
              Totals count every call{hasAllRecent && ", and paid ones stay on file"}.
            </span>
          </>
        ) : (
          "There may be older calls."
        )}
      </small>
      {hasOlder && (
        <Button variant="quiet" small busy={isLoading} onClick={onOlder}>
          Show older calls
        </Button>
      )}
    </section>
  );
}
