import { useState } from "react";
import type { ServerView } from "../../../api/generated";
import { useCommand, useRead } from "../../../api/hooks";
import { Form } from "../../../components/Layout";
import { wholeNumberProblem } from "../../../components/NumberForm";
import { SaveRow } from "../../../components/SaveRow";
import { Setting } from "../../../components/Setting";
import { TextField } from "../../../components/TextField";
import { formatCount } from "../../../format/count";
import { formatMoney } from "../../../format/money";

const MOST_CALLS = 1_000_000_000;

export function FreeCallsSetting({ server }: { server: ServerView }) {
  const update = useCommand("server_update");
  const today = useRead("price_list", { server: server.name }).data;
  const [typed, setTyped] = useState<{ calls?: string; cap?: string }>({});
  const savedCap = server.free_cost_cap_micros === null ? "" : formatMoney(server.free_cost_cap_micros);
  const { calls = String(server.stranger_calls_per_day), cap = savedCap } = typed;
  const callsProblem = wholeNumberProblem(calls, MOST_CALLS, 0);
  const changed = Number(calls) !== server.stranger_calls_per_day || cap !== savedCap;

  function save() {
    const options = {
      stranger_calls_per_day: typed.calls ? Number(typed.calls) : undefined,
      free_cost_cap: typed.cap?.trim(),
    };
    update.mutate({ server: server.name, source: null, options }, { onSuccess: () => setTyped({}) });
  }

  return (
    <Setting title="Free calls" about="Two caps on what this server gives away. Both start afresh at midnight UTC.">
      <Form onSubmit={save}>
        <TextField
          label="Strangers' free calls a day"
          hint={
            <>
              {today && <strong>{formatCount(today.stranger_calls_today)} used today.</strong>} The allowances of all
              who have never paid, together. After that they are asked to pay.
            </>
          }
          problem={callsProblem}
          inputMode="numeric"
          style={{ width: 110 }}
          value={calls}
          onText={(calls) => setTyped({ ...typed, calls })}
        />
        <TextField
          label="Most that free calls may cost you a day"
          hint={
            <>
              {today && <strong>{formatMoney(today.free_cost_today_micros)} so far today,</strong>} by the costs that
              you set with each price. At the cap, allowances end and free items that have a cost are refused. Buyers
              with free access are exempt.
            </>
          }
          placeholder="No cap"
          inputMode="decimal"
          style={{ width: 110 }}
          value={cap}
          onText={(cap) => setTyped({ ...typed, cap })}
        />
        <SaveRow command={update} changed={changed && !callsProblem} />
      </Form>
    </Setting>
  );
}
