import type { Mode, Sales } from "../../../api/generated";
import { useRead } from "../../../api/hooks";
import { Buyer } from "../../../components/Buyer";
import link from "../../../components/Link.module.css";
import { Loaded } from "../../../components/Loaded";
import { plural } from "../../../format/count";
import { formatMoney } from "../../../format/money";
import { formatClock } from "../../../format/time";
import { buyerDrill, salesDrill } from "../drill/drill";
import { buyerColumns } from "./columns";
import { FigureTable } from "./FigureTable";
import type { ReportProps } from "./rows";

/** This reads every call in the range, so it is counted on opening and then only when asked. */
export function ByBuyer({ mode, report: { from, to }, onDrill }: ReportProps & { mode: Mode }) {
  const counted = useRead("buyer_report", { mode, range: { from, to } }, { frozen: true });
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
          name={({ buyer, label }) => (
            <span className="truncate">
              <Buyer name={label ?? buyer} />
            </span>
          )}
          open={(buyer) =>
            onDrill(buyer ? buyerDrill({ from, to, as_of }, buyer) : salesDrill({ from, to, as_of }, total))
          }
          remainder={
            <>
              {other_buyers > 0 && `${formatMoney(other_earned_micros)} from ${plural(other_buyers, "other buyer")}. `}
              As of {formatClock(counted.dataUpdatedAt)}.{" "}
              <button type="button" className={link.link} onClick={() => counted.refetch({ cancelRefetch: false })}>
                {counted.isFetching ? "Counting…" : "Count again"}
              </button>
            </>
          }
        />
      )}
    </Loaded>
  );
}
