import type { ConfinementEdit } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { merged } from "./edits";

/** Grants a server what it was denied. A failure saves nothing, so the next try repeats what the last one granted. */
export function useMend(server: string, onMended?: () => void) {
  const update = useCommand("server_update");
  const { error, isPending, variables } = update;

  function allow(more: ConfinementEdit) {
    const confinement = merged((error && variables?.options.confinement) ?? {}, more);
    update.mutate({ server, source: null, options: { confinement } }, { onSuccess: onMended });
  }

  return { allow, error, isPending };
}
