// The tools and the servers of a report as rows, and what their figures open.

import type { EarningsReport, Figures, ItemFigures, ServerFigures } from "../../../api/generated";
import { ItemName } from "../../../components/ItemName";
import { serverLabel } from "../../../format/server";
import { callsDrill, type Drill, type OnDrill, openFeed } from "../drill/drill";
import { NAMED_SERIES, Swatch, seriesColor } from "../series";
import { ERROR_RATE, FAILED, OFFERS, OPENED } from "./columns";
import type { Column, Rows } from "./FigureTable";

export type ReportProps = { report: EarningsReport; onDrill: OnDrill };

const figures = (entry: { figures: Figures }) => entry.figures;

/** A sale and its refund on another day cancel out, but each has its bar in the chart. */
const hasBars = ({ earned_micros, refunded_micros }: Figures) => earned_micros !== 0 || refunded_micros > 0;

export function itemDrill(report: EarningsReport, item: ItemFigures): Drill {
  const { server_id, kind, name, figures } = item;
  return callsDrill(`${serverLabel(item)}/${name}`, report, figures, { server: server_id, item: { kind, name } });
}

function serverDrill(report: EarningsReport, server: ServerFigures): Drill {
  return callsDrill(serverLabel(server), report, server.figures, { server: server.server_id });
}

function opener<Entry>({ report, onDrill }: ReportProps, drillOf: (entry: Entry) => Drill) {
  return (entry: Entry | undefined, column?: Column<Figures>) => {
    const drill = entry ? drillOf(entry) : callsDrill("All paid calls", report, report.total);
    if (column === FAILED || column === ERROR_RATE) openFeed("failed", drill.filter);
    else if (column === OFFERS || column === OPENED) openFeed("payment_required", drill.filter);
    else onDrill(drill);
  };
}

export function itemRows({ report, onDrill }: ReportProps): Rows<ItemFigures, Figures> {
  return {
    entries: report.items,
    total: report.total,
    figures,
    name: (item, rank) => (
      <>
        <Swatch color={seriesColor(hasBars(item.figures) ? rank : NAMED_SERIES)} />
        <ItemName server={serverLabel(item)} item={item} />
      </>
    ),
    open: opener({ report, onDrill }, (item) => itemDrill(report, item)),
  };
}

export function serverRows({ report, onDrill }: ReportProps): Rows<ServerFigures, Figures> {
  return {
    entries: report.servers,
    total: report.total,
    figures,
    name: (server) => <code className="truncate">{serverLabel(server)}</code>,
    open: opener({ report, onDrill }, (server) => serverDrill(report, server)),
  };
}
