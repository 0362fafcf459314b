import { useMutation } from "@tanstack/react-query";
import type { ServerAdd } from "../../api/generated";
import type { Draft } from "../../components/launch/draft";
import { addServer, forgetAddition } from "../../state/additions";
import { navigate } from "../../state/route";

/** Adds a server and then opens it. If the owner leaves the form meanwhile, a failure shows in a banner. */
export function useAddServer() {
  const { mutate, isPending, error, variables } = useMutation({ mutationFn: addServer });
  // These two run only while the form is on screen.
  const add = (input: ServerAdd, draft?: Draft) =>
    mutate(
      { input, draft },
      {
        onSuccess: ({ name }) => navigate({ screen: "servers", server: name }),
        onError: () => forgetAddition(input.name),
      },
    );
  return { add, isPending, error, tried: variables?.input };
}
