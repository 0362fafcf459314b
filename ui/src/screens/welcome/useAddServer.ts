import type { ServerAdd } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { navigate } from "../../state/route";

/** Adds a server and then opens it. */
export function useAddServer() {
  const { mutate, isPending, error } = useCommand("server_add");
  const add = (server: ServerAdd) =>
    mutate(server, { onSuccess: ({ name }) => navigate({ screen: "servers", server: name }) });
  return { add, isPending, error };
}
