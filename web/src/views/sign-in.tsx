import { basicAuthorization } from "../api/connection.ts";
import type { Action } from "../lib/async.ts";
import { useTitle } from "../lib/route.ts";
import { Problem } from "../ui/states.tsx";

interface Props {
  action: Action;
  onSubmit: (authorization: string, keep: boolean) => void;
}

const focus = (input: HTMLInputElement | null) => input?.focus();

export function SignIn({ action, onSubmit }: Props) {
  useTitle("Sign in");
  const submit = (event: Event) => {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const authorization = basicAuthorization(
      String(form.get("user")),
      String(form.get("password")),
    );
    onSubmit(authorization, form.has("keep"));
  };
  return (
    <main class="sign-in">
      <form class="card" method="post" onSubmit={submit}>
        <img src="icon.svg" alt="" width={40} height={40} />
        <div>
          <h1>Sign in to Tarn</h1>
          <p class="muted">Use your PostgreSQL login. You will see what that role may see.</p>
        </div>
        <label>
          Role
          <input ref={focus} name="user" autocomplete="username" autocapitalize="none" required />
        </label>
        <label>
          Password
          <input name="password" type="password" autocomplete="current-password" />
        </label>
        <label class="row">
          <input name="keep" type="checkbox" />
          Stay signed in until this tab is closed
        </label>
        <Problem error={action.error} />
        <button class="primary">{action.isPending ? "Signing in…" : "Sign in"}</button>
      </form>
    </main>
  );
}
