import { Activity, SearchX } from "lucide-react";
import type { Mode } from "../../api/generated";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { NoSales } from "../../components/NoSales";

/** `onClear` is given when a filter may be hiding calls. */
export function NoCalls({ mode, onClear }: { mode: Mode; onClear: (() => void) | undefined }) {
  if (!onClear) return <NoSales icon={Activity} title={`No ${mode} calls yet`} mode={mode} />;
  return (
    <Empty icon={SearchX} title="No calls match" action={<Button onClick={onClear}>Clear the filters</Button>}>
      Paid calls stay on file. Of the others, the feed holds only the recent ones.
    </Empty>
  );
}
