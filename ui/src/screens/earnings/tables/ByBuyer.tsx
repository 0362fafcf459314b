import type { Mode, Sales } from "../../../api/generated";
import { useRead } from "../../../api/hooks";
import { Buyer } from "../../../components/Buyer";
import link from "../../../components/Link.module.css";
import { Loaded } from "../../../components/Loaded";
import { plural } from "../../../format/count";
import { shortenId } from "../../../format/id";
import { formatMoney } from "../../../format/money";
import { formatClock } from "../../../format/time";
import { buyerDrill, salesDrill } from "../drill/drill";
import { buyerColumns } from "./columns";
import { FigureTable } from "./FigureTable";
import type { ReportProps } from "./rows";

/** Counting this many takes a few hundredths of a second. */
const MOST_CALLS_FOLLOWED = 20_000;

/** This reads every call in the range, so a busy range is counted on opening and then only when asked. */
export function ByBuyer({ mode, report, onDrill }: ReportProps & { mode: Mode }) {
  const { from, to } = report;
  const frozen = report.total.paid_calls > MOST_CALLS_FOLLOWED;
  const counted = useRead("buyer_report", { mode, range: { from, to } }, { frozen });
  const recount = (
    <>
      As of {formatClock(counted.dataUpdatedAt)}.{" "}
      <button type="button" className={link.link} onClick={() => counted.refetch({ cancelRefetch: false })}>
        {counted.isFetching ? "Counting…" : "Count again"}
      </button>
    </>
  );
  return (
    <Loaded query={counted}>
      {({ as_of, total, buyers, other_buyers, other_earned_micros }) => (
        <FigureTable
          label="By buyer"
          noun="Buyer"
          columns={buyerColumns(total)}
          total={total}
          entries={buyers}
          figures={(buyer): Sales => buyer}
          name={({ buyer, label, first_buyer }) => (
            <span className="truncate">
              <Buyer name={label ?? buyer} />
              {first_buyer && <small> a chat of {shortenId(first_buyer)}</small>}
            </span>
          )}
          open={(buyer) =>
            onDrill(buyer ? buyerDrill({ from, to, as_of }, buyer) : salesDrill({ from, to, as_of }, total))
          }
          remainder={
            (frozen || other_buyers > 0) && (
              <>
                {other_buyers > 0 &&
                  `${formatMoney(other_earned_micros)} from ${plural(other_buyers, "other buyer")}. `}
                {frozen && recount}
              </>
            )
          }
        />
      )}
    </Loaded>
  );
}
